"""Building, joining and running ONNX graphs."""
