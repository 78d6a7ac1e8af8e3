"""What PoCL accepts in a kernel, but a GPU's compiler does not."""

from support import ROOT


def test_no_macro_is_variadic():
    """OpenCL 1.2 has none, and NVIDIA's compiler refuses them."""
    assert not [path.name for path in (ROOT / "kernels").iterdir() if "__VA_ARGS__" in path.read_text()]
