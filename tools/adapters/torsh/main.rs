//! ToRSh's quantization crate, whose tensors hold their codes as float32.

#[path = "../wire.rs"]
mod wire;

use serde_json::json;
use torsh_core::{device::DeviceType, DType};
use torsh_quantization::{algorithms, fake_quantize::fake_quantize_per_tensor_affine};
use torsh_tensor::Tensor;
use wire::{Answer, Case, Refusal};

fn tensor(case: &Case, values: Vec<f32>) -> Result<Tensor, Refusal> {
    Ok(Tensor::from_data(values, case.shape("x"), DeviceType::Cpu)?)
}

fn dtype_of(case: &Case) -> DType {
    match case.text("dtype") {
        "uint8" => DType::U8,
        "int16" => DType::I16,
        _ => DType::I8,
    }
}

fn parameters(case: &Case) -> (f32, i32) {
    (case.floats("scale")[0], case.ints("zero_point")[0] as i32)
}

fn quantize(case: &Case) -> Answer {
    let (x, (scale, zero_point)) = (tensor(case, case.floats("x"))?, parameters(case));
    let y = algorithms::quantize_per_tensor(&x, scale, zero_point, dtype_of(case))?;
    let codes: Vec<i64> = y.to_vec()?.into_iter().map(|code| code as i64).collect();
    if case.text("dtype") == "uint8" && codes.iter().any(|&code| code < 0) {
        return Err(Refusal::Unsupported(
            "it gave a negative code, which no uint8 can carry",
        ));
    }
    Ok(json!({"y": wire::ints(case.text("dtype"), &case.shape("x"), codes)}))
}

fn dequantize(case: &Case) -> Answer {
    let codes = case.ints("x").into_iter().map(|code| code as f32).collect();
    let (scale, zero_point) = parameters(case);
    let y = algorithms::dequantize(&tensor(case, codes)?, scale, zero_point)?;
    Ok(json!({"y": wire::floats(&case.shape("x"), &y.to_vec()?)}))
}

fn fake_quant(case: &Case) -> Answer {
    let (x, (scale, zero_point)) = (tensor(case, case.floats("x"))?, parameters(case));
    let [low, high] = ["qmin", "qmax"].map(|end| case.int(end).unwrap_or_default() as i32);
    let y = fake_quantize_per_tensor_affine(&x, scale, zero_point, low, high)?;
    Ok(json!({"y": wire::floats(&case.shape("x"), &y.to_vec()?)}))
}

fn choose_qparams(case: &Case) -> Answer {
    let choose = match case.text("scheme") {
        "symmetric" => algorithms::calculate_symmetric_quantization_params,
        _ => algorithms::calculate_affine_quantization_params,
    };
    let (mut scales, mut zero_points) = (vec![], vec![]);
    for (low, high) in case.floats("min").into_iter().zip(case.floats("max")) {
        let (scale, zero_point) = choose(low, high, dtype_of(case))?;
        scales.push(scale);
        zero_points.push(i64::from(zero_point));
    }
    let shape = case.shape("min");
    Ok(json!({
        "scale": wire::floats(&shape, &scales),
        "zero_point": wire::ints("int32", &shape, zero_points),
    }))
}

fn answer(case: &Case) -> Answer {
    match case.op() {
        "quantize" => quantize(case),
        "dequantize" => dequantize(case),
        "fake_quant" => fake_quant(case),
        "choose_qparams" => choose_qparams(case),
        _ => Err(Refusal::Unsupported("it has no such operator")),
    }
}

fn main() {
    let codes = ["int8", "uint8", "int16"];
    let supports = json!({
        "quantize": {
            "input": "float32", "scale_type": "float32", "output": codes,
            "granularity": "tensor", "clamp": "none",
        },
        "dequantize": {
            "input": codes, "scale_type": "float32", "output": "float32", "granularity": "tensor",
            "scales": ["ordinary", "extreme", "subnormal"],
        },
        "fake_quant": {
            "input": "float32", "scale_type": "float32", "zero_point": "int32",
            "granularity": "tensor", "learnable": false,
        },
        "choose_qparams": {"output": codes, "clamp": "none"},
    });
    wire::serve("torsh-quantization 0.1.3", "torsh", supports, answer);
}
