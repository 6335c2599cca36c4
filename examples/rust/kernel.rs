//! ONNX's DequantizeLinear, from int8 to float32, as a qverify plug-in.
//!
//!   rustc -O --edition 2021 --crate-type cdylib kernel.rs && qverify check

use std::ffi::{c_char, c_void, CStr};
use std::slice::{from_raw_parts, from_raw_parts_mut};

/// `qv_tensor` of qverify.h.
#[repr(C)]
struct Tensor {
    name: *const c_char,
    dtype: i32,
    rank: i32,
    shape: *const i64,
    count: i64,
    data: *mut c_void,
}

/// `qv_case` of qverify.h.
#[repr(C)]
pub struct Case {
    op: *const c_char,
    profile: *const c_char,
    attrs: *const c_void,
    inputs: *const Tensor,
    outputs: *const Tensor,
    attr_count: i32,
    input_count: i32,
    output_count: i32,
}

unsafe fn input<'a, T>(case: &'a Case, name: &CStr) -> &'a [T] {
    let inputs = from_raw_parts(case.inputs, case.input_count as usize);
    let found = inputs.iter().find(|t| CStr::from_ptr(t.name) == name);
    found.map_or(&[], |t| from_raw_parts(t.data.cast(), t.count as usize))
}

#[no_mangle]
pub extern "C" fn qv_abi_version() -> i32 {
    1
}

/// # Safety
/// The case must be one that qverify.toml declares.
#[no_mangle]
pub unsafe extern "C" fn qv_run(case: &Case, _why: *mut *const c_char) -> i32 {
    let x: &[i8] = input(case, c"x");
    let scale: f32 = input(case, c"scale")[0];
    let zero_point: i32 = input(case, c"zero_point")[0];
    let y = from_raw_parts_mut((*case.outputs).data.cast::<f32>(), x.len());
    for (real, &code) in y.iter_mut().zip(x) {
        *real = (i32::from(code) - zero_point) as f32 * scale;
    }
    0 // QV_OK
}
