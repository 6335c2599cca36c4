//! Burn 0.14's affine and symmetric strategies.

#[path = "../wire.rs"]
mod wire;

use burn_tensor::quantization::{AffineQuantization, Quantization, SymmetricQuantization};
use num_traits::PrimInt;
use serde_json::json;
use wire::{Answer, Case, Refusal};

fn narrow<Q: PrimInt>(code: i64) -> Q {
    Q::from(code).expect("a code of this type")
}

fn widen<Q: PrimInt>(code: Q) -> i64 {
    code.to_i64().expect("a code of 16 bits")
}

fn convert<Q: PrimInt>(case: &Case, strategy: impl Quantization<f32, Q>) -> Answer {
    let shape = case.shape("x");
    if case.op() == "quantize" {
        let codes = strategy.quantize(&case.floats("x")).into_iter().map(widen);
        return Ok(json!({"y": wire::ints(case.text("dtype"), &shape, codes)}));
    }
    let codes: Vec<Q> = case.ints("x").into_iter().map(narrow).collect();
    Ok(json!({"y": wire::floats(&shape, &strategy.dequantize(&codes))}))
}

fn choose<Q: PrimInt>(case: &Case, is_narrow: bool) -> Answer {
    if is_narrow != (case.text("scheme") == "symmetric") {
        return Err(Refusal::Unsupported("only the symmetric range is narrow"));
    }
    let choose_one = |(low, high)| {
        if is_narrow {
            return (SymmetricQuantization::<f32, Q>::new(low, high).scale, 0);
        }
        let affine = AffineQuantization::<f32, Q, i32>::new(low, high);
        (affine.scale, widen(affine.offset))
    };
    let ranges = case.floats("min").into_iter().zip(case.floats("max"));
    let (scales, offsets): (Vec<_>, Vec<_>) = ranges.map(choose_one).unzip();
    let shape = case.shape("min");
    Ok(json!({
        "scale": wire::floats(&shape, &scales),
        "zero_point": wire::ints("int32", &shape, offsets),
    }))
}

fn answer_for<Q: PrimInt>(case: &Case) -> Answer {
    let is_narrow = case
        .int("qmin")
        .is_some_and(|low| low > widen(Q::min_value()));
    let zero_point = case.ints("zero_point")[0];
    if is_narrow && (Q::min_value().is_zero() || zero_point != 0) {
        return Err(Refusal::Unsupported(
            "a symmetric range is signed, and has no zero point",
        ));
    }
    if case.op() == "choose_qparams" {
        return choose::<Q>(case, is_narrow);
    }
    let scale = case.floats("scale")[0];
    if is_narrow {
        return convert(case, SymmetricQuantization::<f32, Q>::init(scale));
    }
    convert(
        case,
        AffineQuantization::<f32, Q, i32>::init(scale, narrow(zero_point)),
    )
}

fn answer(case: &Case) -> Answer {
    let codes = if case.op() == "dequantize" {
        case.dtype("x")
    } else {
        case.text("dtype")
    };
    match codes {
        "int8" => answer_for::<i8>(case),
        "uint8" => answer_for::<u8>(case),
        "int16" => answer_for::<i16>(case),
        _ => Err(Refusal::Unsupported("it has no such type")),
    }
}

fn main() {
    let (codes, clamps) = (["int8", "uint8", "int16"], ["none", "narrow"]);
    let supports = json!({
        "quantize": {
            "input": "float32", "scale_type": "float32", "output": codes,
            "granularity": "tensor", "clamp": clamps,
        },
        "dequantize": {
            "input": codes, "scale_type": "float32", "output": "float32", "granularity": "tensor",
        },
        "choose_qparams": {"output": codes, "clamp": clamps},
    });
    wire::serve("burn-tensor 0.14.0", "burn", supports, answer);
}
