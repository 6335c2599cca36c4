//! Prints testdata/burn_serialized.txt. For each tensor it has three lines: the strategy and the
//! TensorData as serde writes them, and the bits of the values that Burn gets on reading that back.

use burn_tensor::quantization::{
    AffineQuantization, Quantization, QuantizationStrategy, SymmetricQuantization,
};
use burn_tensor::{DType, TensorData};

fn print(strategy: QuantizationStrategy, codes: Vec<i8>) -> serde_json::Result<()> {
    let text = serde_json::to_string(&TensorData::quantized(codes, [2, 3], strategy))?;
    let read: TensorData = serde_json::from_str(&text)?;
    let codes: Vec<i8> = read.bytes.iter().map(|&byte| byte as i8).collect();
    let values = match read.dtype {
        DType::QFloat(QuantizationStrategy::PerTensorAffineInt8(own)) => own.dequantize(&codes),
        DType::QFloat(QuantizationStrategy::PerTensorSymmetricInt8(own)) => own.dequantize(&codes),
        other => panic!("it came back as {other:?}"),
    };
    let bits: Vec<String> = values
        .iter()
        .map(|value| value.to_bits().to_string())
        .collect();
    println!(
        "{}\n{text}\n{}",
        serde_json::to_string(&strategy)?,
        bits.join(" ")
    );
    Ok(())
}

fn main() -> serde_json::Result<()> {
    for size in [1e-30, 3e-5, 1e-3, 0.1, 1.0, 127.0, 1e9, 2e15, 1e20] {
        let values = [-1.0, -0.37, 0.0, 0.004, 0.2, 0.61].map(|value: f32| value * size);
        let affine = AffineQuantization::new(values[0], values[5]);
        print(
            QuantizationStrategy::PerTensorAffineInt8(affine),
            affine.quantize(&values),
        )?;
        let symmetric = SymmetricQuantization::new(values[0], values[5]);
        let codes = symmetric.quantize(&values);
        print(
            QuantizationStrategy::PerTensorSymmetricInt8(symmetric),
            codes,
        )?;
    }
    Ok(())
}
