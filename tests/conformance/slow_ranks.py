"""Several ranks against one process, on the OpenFDTD conformance set and on seeded random models."""

import argparse
import re
import sys
import tempfile
from pathlib import Path

from tests.support.program import koshi
from tests.support.ranks import assert_same_results, copy_shape_files, crowded_model, on_ranks, random_model
from tests.support.resuming import numbers, run_line


def check(name, path, folder, arguments):
    options = ["--device", arguments.device, "--checkpoint-every", 0]
    try:
        koshi(*run_line(path, folder / "one", *options))
    except AssertionError as problem:
        if not re.search("shares a mesh edge|of uniform line", str(problem)):  # a random model may spoil its port
            raise
        return None
    for ranks in arguments.ranks:
        on_ranks(ranks, *run_line(path, folder / f"{ranks}", *options))
        try:
            assert_same_results(folder / f"{ranks}", numbers(folder / "one"), folder / "one")
        except AssertionError as problem:
            print(f"FAILED {name} on {ranks} ranks: {problem}", flush=True)
            return False
    print(f"ok     {name}", flush=True)
    return True


def models(arguments):
    """Names, file names and texts."""
    for path in sorted(arguments.reference.glob("ofd/[se][ax]*/*.ofd")) if arguments.reference else []:
        text = path.read_text(encoding="latin-1")
        if arguments.steps:
            text = re.sub(r"(?m)^solver\s*=.*\n|^(?=end\s*$)", f"solver = {arguments.steps} 50 1e-3\n", text, count=1)
        yield path.stem, "model.ofd", text
    for seed in range(arguments.seeds):
        yield f"seed {seed}", "model.yaml", random_model(seed, arguments.steps or 150)
        yield f"crowded seed {seed}", "model.yaml", crowded_model(seed, arguments.steps or 150)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference", type=Path, nargs="?", help="without it, only the random models")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 2, 3, 4])
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--steps", type=int, help="cuts every run short")
    arguments = parser.parse_args()
    outcomes = []
    for name, file, text in models(arguments):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, file).write_text(text, encoding="latin-1")
            copy_shape_files(folder)
            outcomes.append(check(name, Path(folder, file), Path(folder), arguments))
    print(f"ranks: {outcomes.count(True)} passed, {outcomes.count(False)} failed")
    return 0 if True in outcomes and False not in outcomes else 1


if __name__ == "__main__":
    sys.exit(main())
