"""CUDA kernels, each `.cu` file beside the module that launches it.

Importing these modules needs neither CuPy nor a GPU.
"""
