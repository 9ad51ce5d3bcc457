from pathlib import Path
from runpy import run_path


def test_the_benchmark_leaves_out_lines_that_quote_a_test():
    module = run_path(str(Path(__file__).parents[2] / "benchmarks" / "overlap.py"))
    test = "they sat on the bank , and watched the boats go by"
    lines = [b"At noon, They sat on the bank, and watched the sky.\n", b"They sat on\n"]
    assert list(module["without_overlap"](lines, [test])) == lines[1:]
