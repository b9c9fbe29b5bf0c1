"""The C kernels, one extension module each. Their sources are in csrc/."""
