"""Low-level file access: byte streams, atomic writes, safetensors and manifests."""
