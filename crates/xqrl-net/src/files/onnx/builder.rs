//! Writing an ONNX graph one operation at a time. A value is known by its name.

use super::proto::{Attribute, DataType, Graph, Node, Tensor};

impl Graph {
    pub fn op(&mut self, op_type: &str, inputs: &[&str]) -> String {
        self.op_with(op_type, inputs, [])
    }

    pub fn op_with(
        &mut self,
        op_type: &str,
        inputs: &[&str],
        attributes: impl Into<Vec<Attribute>>,
    ) -> String {
        let output = format!("{op_type}_{}", self.node.len());
        self.node.push(Node {
            input: inputs.iter().map(|&name| name.to_owned()).collect(),
            output: output.clone(),
            op_type: op_type.to_owned(),
            attribute: attributes.into(),
        });
        output
    }

    /// Renames the result of the last operation.
    pub fn name_last(&mut self, name: &str) {
        self.node.last_mut().expect("there is an operation").output = name.to_owned();
    }

    pub fn tensor(&mut self, name: &str, shape: &[usize], values: &[f32]) -> String {
        self.initialize(name.to_owned(), DataType::Float, shape, bytemuck::cast_slice(values))
    }

    pub fn float(&mut self, value: f32) -> String {
        self.tensor(&self.constant_name(), &[], &[value])
    }

    pub fn int(&mut self, value: usize) -> String {
        self.initialize(self.constant_name(), DataType::Int64, &[], &(value as i64).to_le_bytes())
    }

    pub fn ints(&mut self, values: &[i64]) -> String {
        let bytes = bytemuck::cast_slice(values);
        self.initialize(self.constant_name(), DataType::Int64, &[values.len()], bytes)
    }

    /// A length of 0 keeps that axis as it is, and one of -1 takes the rest.
    pub fn reshape(&mut self, value: &str, shape: &[i64]) -> String {
        let shape = self.ints(shape);
        self.op("Reshape", &[value, &shape])
    }

    pub fn transpose(&mut self, value: &str, axes: &[i64]) -> String {
        self.op_with("Transpose", &[value], [Attribute::ints("perm", axes)])
    }

    pub fn scale(&mut self, value: &str, factor: f32) -> String {
        let factor = self.float(factor);
        self.op("Mul", &[value, &factor])
    }

    /// A part of the last axis.
    pub fn narrow(&mut self, value: &str, start: usize, len: usize) -> String {
        let [start, end, axis] =
            [start as i64, (start + len) as i64, -1].map(|number| self.ints(&[number]));
        self.op("Slice", &[value, &start, &end, &axis])
    }

    fn constant_name(&self) -> String {
        format!("constant_{}", self.initializer.len())
    }

    fn initialize(&mut self, name: String, kind: DataType, shape: &[usize], raw: &[u8]) -> String {
        self.initializer.push(Tensor {
            dims: shape.iter().map(|&len| len as i64).collect(),
            data_type: kind as i32,
            name: name.clone(),
            raw_data: raw.to_vec(),
        });
        name
    }
}
