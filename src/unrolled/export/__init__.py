"""Turning a task's model into ONNX graphs, and those into a package."""
