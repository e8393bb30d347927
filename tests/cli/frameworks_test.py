"""Replays what JAX and TensorFlow dump afresh. Each part runs where its framework is installed."""

import importlib.util
import os
import subprocess
import sys
import unittest
from pathlib import Path

import protos
from harness import ROOT, SANITIZED, CommandTest

HERE = Path(__file__).parent
TRAIN = ROOT / "tools" / "example" / "train.py"
FLAGS = "--xla_dump_hlo_snapshots --xla_dump_hlo_as_proto"


class FrameworkTest(CommandTest):
    def dump(self, *words, flags=FLAGS, folder="d"):
        settings = {"JAX_PLATFORMS": "cpu", "JAX_ENABLE_COMPILATION_CACHE": "false", "CUDA_VISIBLE_DEVICES": ""}
        environment = os.environ | settings | {"XLA_FLAGS": f"--xla_dump_to={folder} {flags}"}
        done = subprocess.run(
            [sys.executable, *words], cwd=self.folder, env=environment, capture_output=True, text=True
        )
        self.assertEqual(done.returncode, 0, done.stderr)


@unittest.skipUnless(importlib.util.find_spec("jax"), "needs jax")
class Jax(FrameworkTest):
    def test_training_replays_until_a_value_is_altered(self):
        self.dump(TRAIN)
        self.assertEqual(self.report("replay", "d", "--strict")["passed"], 7)
        step = next(self.folder.glob("d/*train_step.snapshot.*"))
        step.write_bytes(protos.scale_recorded(step.read_bytes(), result=-1, element=0, factor=1.001))
        self.assertEqual(self.report("replay", "d", status=1)["failed"], 1)

    def test_steps_with_donation_are_unchecked(self):
        self.dump(TRAIN, "--donate")
        report = self.report("replay", "d")
        self.assertEqual((report["unchecked"], report["passed"]), (5, 2))
        self.assertTrue(all("train_step" in case["module"] for case in report["cases"][:5]))

    def test_printing_is_skipped_with_one_warning(self):
        program = "f = jax.jit(lambda x: (jax.debug.print('{}', x), x + 1)[1]); f(f(1.0)).block_until_ready()"
        self.dump("-c", f"import jax; {program}")
        self.assertEqual(self.reprise("replay", "d", "--strict").stderr.count("warning"), 1)

    def test_unoptimized_snapshots_run_unchecked(self):
        for form in ("", "--xla_dump_hlo_as_proto", "--xla_dump_hlo_as_text"):
            flags = f"--xla_dump_hlo_unoptimized_snapshots {form}"
            self.dump("-c", "import jax; jax.jit(abs)(-1.0).block_until_ready()", flags=flags, folder=f"d/x{form}")
        self.assertEqual(self.report("replay", "d")["unchecked"], 3)

    def test_programs_from_across_the_libraries(self):
        self.dump(HERE / "jax_programs.py")
        for backend in ("interp",) if SANITIZED else ("interp", "cpu"):
            for flags in ([], ["--optimized"]):
                with self.subTest(backend=backend, flags=flags):
                    self.assertEqual(self.report("replay", "d", "--strict", "-b", backend, *flags)["passed"], 32)


@unittest.skipUnless(importlib.util.find_spec("tensorflow"), "needs tensorflow")
class TensorFlow(FrameworkTest):
    def test_programs_before_and_after_optimization(self):
        self.dump(HERE / "tensorflow_programs.py")
        # TensorFlow's snapshots hold the original module. Give each the optimized one as well.
        for snapshot in self.folder.glob("d/*.hlo_snapshot.pb"):
            name = snapshot.name.removeprefix("module_").partition(".execution_")[0]
            (optimized,) = self.folder.glob(f"d/module_*.{name}.cpu_after_optimizations.hlo.pb")
            self.write(f"optimized/{snapshot.name}", protos.with_module(snapshot.read_bytes(), optimized.read_bytes()))
        for folder in ("d", "optimized"):
            for backend in ("interp", "cpu"):
                with self.subTest(folder=folder, backend=backend):
                    self.assertEqual(self.report("replay", folder, "--strict", "-b", backend)["passed"], 7)

    def test_dropout_is_unchecked(self):
        self.dump(HERE / "tensorflow_programs.py", "dropout")
        (case,) = self.report("replay", "d")["cases"]
        self.assertEqual((case["status"], case["reason"]), ("unchecked", "result1 depends on a stateful rng"))


if __name__ == "__main__":
    unittest.main()
