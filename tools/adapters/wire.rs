//! The wire protocol, for the adapters that are Rust programs.
#![allow(dead_code)] // No one adapter uses all of it.

use base64::{engine::general_purpose::STANDARD, Engine};
use serde_json::{json, Value};
use std::io::BufRead;

pub enum Refusal {
    Unsupported(&'static str),
    Error(String),
}

impl<E: std::error::Error> From<E> for Refusal {
    fn from(error: E) -> Self {
        Refusal::Error(error.to_string())
    }
}

/// The outputs by name.
pub type Answer = Result<Value, Refusal>;

pub struct Case(Value);

impl Case {
    pub fn op(&self) -> &str {
        self.0["op"].as_str().unwrap_or_default()
    }

    pub fn text(&self, attr: &str) -> &str {
        self.0["attrs"][attr].as_str().unwrap_or_default()
    }

    pub fn int(&self, attr: &str) -> Option<i64> {
        self.0["attrs"][attr].as_i64()
    }

    pub fn dtype(&self, input: &str) -> &str {
        self.0["inputs"][input]["dtype"]
            .as_str()
            .unwrap_or_default()
    }

    pub fn shape(&self, input: &str) -> Vec<usize> {
        serde_json::from_value(self.0["inputs"][input]["shape"].clone()).unwrap_or_default()
    }

    fn has_16_bit_floats(&self) -> bool {
        let inputs = self.0["inputs"].as_object().into_iter().flatten();
        inputs
            .map(|input| self.dtype(input.0))
            .any(|dtype| dtype.ends_with("float16"))
    }

    fn bytes(&self, input: &str) -> Vec<u8> {
        let text = self.0["inputs"][input]["base64"].as_str();
        STANDARD.decode(text.unwrap_or_default()).expect("base64")
    }

    /// Of a float32 input.
    pub fn floats(&self, input: &str) -> Vec<f32> {
        let bytes = self.bytes(input);
        let words = bytes
            .chunks(4)
            .map(|word| word.try_into().expect("4 bytes"));
        words.map(f32::from_le_bytes).collect()
    }

    /// Of an input of any integer type. One that is absent is a single 0.
    pub fn ints(&self, input: &str) -> Vec<i64> {
        let dtype = self.dtype(input);
        if dtype.is_empty() {
            return vec![0];
        }
        let width = width_of(dtype);
        let widen = |element: &[u8]| {
            let is_negative = !dtype.starts_with('u') && element[width - 1] >= 0x80;
            let mut word = [if is_negative { 0xff } else { 0 }; 8];
            word[..width].copy_from_slice(element);
            i64::from_le_bytes(word)
        };
        self.bytes(input).chunks(width).map(widen).collect()
    }
}

fn width_of(dtype: &str) -> usize {
    let bits: usize = dtype
        .trim_start_matches(char::is_alphabetic)
        .parse()
        .expect("a type");
    bits.div_ceil(8)
}

pub fn floats(shape: &[usize], values: &[f32]) -> Value {
    let bytes: Vec<u8> = values
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect();
    json!({"dtype": "float32", "shape": shape, "base64": STANDARD.encode(bytes)})
}

pub fn ints(dtype: &str, shape: &[usize], values: impl IntoIterator<Item = i64>) -> Value {
    json!({"dtype": dtype, "shape": shape, "values": values.into_iter().collect::<Vec<_>>()})
}

fn cpu_name() -> String {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let line = info.lines().find(|line| line.starts_with("model name"));
    let name = line
        .and_then(|line| line.split_once(": "))
        .map(|halves| halves.1);
    name.unwrap_or(std::env::consts::ARCH).to_string()
}

/// A panic ends the program, which qverify reports as a crash.
pub fn serve(version: &str, profile: &str, supports: Value, answer: impl Fn(&Case) -> Answer) {
    let version = format!("{version}, on {}", cpu_name());
    for line in std::io::stdin().lock().lines() {
        let case = Case(serde_json::from_str(&line.expect("a line")).expect("JSON"));
        if case.op() == "hello" {
            println!(
                "{}",
                json!({"version": version, "profile": profile, "supports": supports})
            );
            continue;
        }
        let outcome = match case.has_16_bit_floats() {
            true => Err(Refusal::Unsupported("its floats are float32")),
            false => answer(&case),
        };
        let reply = match outcome {
            Ok(outputs) => json!({ "outputs": outputs }),
            Err(Refusal::Unsupported(why)) => json!({ "unsupported": why }),
            Err(Refusal::Error(what)) => json!({ "error": what }),
        };
        println!("{reply}");
    }
}
