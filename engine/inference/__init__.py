"""Running finished models with onnxruntime. Nothing here imports Keras."""
