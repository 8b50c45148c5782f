"""Object detection with DETR: the part that PyTorch runs."""
