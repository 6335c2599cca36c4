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

qverify_test(conv
  SOURCES conv/conv2d_transpose_test.cc
  LIBRARIES qverify::kernels)
