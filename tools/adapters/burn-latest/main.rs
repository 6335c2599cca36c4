//! Burn's tensors on the NdArray back end, which quantizes symmetrically.
#![allow(deprecated)] // That back end is.

#[path = "../wire.rs"]
mod wire;

use burn_tensor::quantization::{
    compute_q_params, CalibrationRange, QuantScheme, QuantStore, QuantValue, QuantizationParameters,
};
use burn_tensor::{Device, Tensor, TensorData};
use serde_json::json;
use wire::{Answer, Case, Refusal};

fn tensor(values: Vec<f32>) -> Tensor<1> {
    let shape = [values.len()];
    Tensor::from_data(TensorData::new(values, shape), &Device::ndarray())
}

fn floats(tensor: Tensor<1>) -> Vec<f32> {
    tensor.into_data().iter::<f32>().collect()
}

fn scheme_of(case: &Case) -> QuantScheme {
    let is_narrow = case.int("qmin") == Some(-127);
    let value = if is_narrow {
        QuantValue::Q8S
    } else {
        QuantValue::Q8F
    };
    QuantScheme::default()
        .with_value(value)
        .with_store(QuantStore::Native)
}

fn quantize(case: &Case) -> Answer {
    let scales = tensor(case.floats("scale"));
    let parameters = QuantizationParameters {
        scales,
        global: None,
    };
    let data = tensor(case.floats("x"))
        .quantize(&scheme_of(case), parameters)
        .into_data();
    let codes = data.iter::<i8>().map(i64::from);
    Ok(json!({"y": wire::ints("int8", &case.shape("x"), codes)}))
}

fn dequantize(case: &Case) -> Answer {
    let codes: Vec<i8> = case.ints("x").into_iter().map(|code| code as i8).collect();
    let shape = [codes.len()];
    let data = TensorData::quantized(codes, shape, scheme_of(case), &case.floats("scale"), None);
    let values = floats(Tensor::from_data(data, &Device::ndarray()).dequantize());
    Ok(json!({"y": wire::floats(&case.shape("x"), &values)}))
}

fn choose_qparams(case: &Case) -> Answer {
    let range = CalibrationRange {
        min: tensor(case.floats("min")),
        max: tensor(case.floats("max")),
    };
    let scales = floats(compute_q_params(&scheme_of(case), range).scales);
    if scales.contains(&0.0) {
        return Err(Refusal::Unsupported(
            "it replaces a scale of 0 only where that is used",
        ));
    }
    let shape = case.shape("min");
    Ok(json!({
        "scale": wire::floats(&shape, &scales),
        "zero_point": wire::ints("int32", &shape, vec![0; scales.len()]),
    }))
}

fn answer(case: &Case) -> Answer {
    match case.op() {
        "quantize" => quantize(case),
        "dequantize" => dequantize(case),
        "choose_qparams" => choose_qparams(case),
        _ => Err(Refusal::Unsupported("it has no such operator")),
    }
}

fn main() {
    let clamps = ["none", "narrow"];
    let supports = json!({
        "quantize": {
            "input": "float32", "scale_type": "float32", "output": "int8",
            "granularity": "tensor", "has_zero_point": false, "clamp": clamps,
        },
        "dequantize": {
            "input": "int8", "scale_type": "float32", "output": "float32",
            "granularity": "tensor", "has_zero_point": false,
        },
        "choose_qparams": {"output": "int8", "scheme": "symmetric", "clamp": clamps},
    });
    wire::serve(
        "burn-tensor 0.22.1, NdArray",
        "burn-latest",
        supports,
        answer,
    );
}
