"""Plugins, built from the example in the docs, and a host without LAPACK."""

import os
import re
import shutil
import subprocess
import unittest
from unittest import mock

from harness import PROGRAMS, ROOT, CommandTest

EXAMPLE = re.findall(r"```c\n(.*?)```", (ROOT / "docs" / "custom-calls.md").read_text(), re.S)[0]
MODULE = 'HloModule m\nENTRY e {\n a = f32[2] parameter(0)\n r = %s custom-call(a), custom_call_target="twice"\n}\n'
RUN = ["run", "m.hlo", "f32[2] {1, 2}"]


@unittest.skipUnless(shutil.which("cc"), "there is no C compiler")
class Plugins(CommandTest):
    def build(self, source):
        includes = [f"-I{ROOT / part / 'include'}" for part in ("codec", "runtime")]
        command = ["cc", "-shared", "-fPIC", "-Wall", "-Werror", *includes, self.write("p.c", source), "-o", "p.so"]
        subprocess.run(command, cwd=self.folder, check=True)

    def test_the_example_runs(self):
        self.build(EXAMPLE)
        self.write("m.hlo", MODULE % "f32[2]")
        self.refuses(RUN, "twice", status=3)
        self.assertIn("{2, 4}", self.reprise(*RUN, "--plugin", "p.so").stdout)
        self.refuses([*RUN, "--plugin", "p.so", "--plugin", "p.so"], "already registered")

    def test_its_failure_is_reported(self):
        self.build(EXAMPLE)
        self.write("m.hlo", MODULE % "f32[3]")
        self.refuses([*RUN, "--plugin", "p.so"], "twice", "to one of its size")

    def test_other_files_are_refused(self):
        self.build("int unrelated;")
        self.write("m.hlo", MODULE % "f32[2]")
        self.refuses([*RUN, "--plugin", "p.so"], "p.so", "rp_plugin_target")
        self.refuses([*RUN, "--plugin", "m.hlo"], "plugin")


class WithoutLapack(CommandTest):
    def test_only_modules_that_need_it_fail(self):
        with mock.patch.dict(os.environ, REPRISE_LAPACK=str(self.folder / "missing.so")):
            self.refuses(["run", PROGRAMS / "linalg_f64.snapshot.pb"], "libopenblas0", "missing.so", status=4)
            self.reprise("replay", PROGRAMS / "mlp_train_step.snapshot.pb")


if __name__ == "__main__":
    unittest.main()
