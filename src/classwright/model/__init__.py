"""The forward pass and the fitted model: its calibration, decision rule, scores, file and ONNX form."""
