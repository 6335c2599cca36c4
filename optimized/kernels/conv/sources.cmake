target_sources(qverify_kernels PRIVATE
  conv/axis.cc
  conv/conv2d_transpose.cc
  conv/epilogue.cc
  conv/operands.cc
  conv/packing.cc
  conv/plan.cc
  conv/routines.cc
  conv/run.cc
  conv/staging.cc
  conv/tiling.cc
  conv/validate.cc)
