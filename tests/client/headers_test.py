"""The public headers compile alone as C99 and C++, and the libraries export just what they declare."""

import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["REPRISE"]).resolve().parent
LIBRARIES = ("codec", "runtime")
DEFINED_BY_PLUGINS = {"rp_plugin_target"}


def headers(library):
    return sorted((ROOT / library / "include" / "reprise").glob("*.h"))


def declared(library):
    text = "".join(header.read_text() for header in headers(library))
    return set(re.findall(r"^RP_API\b[^;(]*?(\w+)\s*\(", text, re.MULTILINE)) - DEFINED_BY_PLUGINS


class Headers(unittest.TestCase):
    def compile_each(self, compiler, language, standard):
        if not shutil.which(compiler):
            self.skipTest(f"{compiler} is not installed")
        for count, library in enumerate(LIBRARIES, 1):
            folders = [f"-I{ROOT / name / 'include'}" for name in LIBRARIES[:count]]
            flags = ["-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", *folders]
            for header in headers(library):
                with self.subTest(header.name):
                    done = subprocess.run(
                        [compiler, "-x", language, f"-std={standard}", *flags, "-"],
                        input=f"#include <reprise/{header.name}>\n" * 2,
                        capture_output=True,
                        text=True,
                        check=False,
                    )
                    self.assertEqual(done.returncode, 0, done.stderr)

    def test_c99(self):
        self.compile_each("cc", "c", "c99")

    def test_cxx(self):
        self.compile_each("c++", "c++", "c++11")

    def test_functions_have_c_linkage(self):
        for library in LIBRARIES:
            for header in headers(library):
                self.assertIn('extern "C" {', header.read_text(), header.name)

    def test_the_manual_quotes_its_example_as_it_is(self):
        quoted = re.search(r"```c\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)
        self.assertIn(quoted[1], (ROOT / "docs/examples/run_once.c").read_text())


class Symbols(unittest.TestCase):
    def symbols(self, name, *flags):
        if not (BUILD / name).exists() or not shutil.which("nm"):
            self.skipTest(f"{name} is not built, or nm is not installed")
        command = ["nm", "--defined-only", "--format=posix", *flags, str(BUILD / name)]
        lines = subprocess.check_output(command, text=True).splitlines()
        names = {line.split()[0] for line in lines if line and not line.endswith(":")}
        # Names that start with an underscore are the compiler's and the linker's.
        return {name for name in names if not name.startswith("_")}

    def test_shared_libraries_export_what_their_headers_declare(self):
        for library in LIBRARIES:
            self.assertEqual(self.symbols(f"libreprise_{library}.so", "--dynamic"), declared(library))

    def test_static_libraries_define_only_our_names(self):
        for library in LIBRARIES:
            names = self.symbols(f"libreprise_{library}.a", "--extern-only")
            self.assertEqual(declared(library) - names, set())
            self.assertEqual({name for name in names if not name.startswith("rp_")}, set())


if __name__ == "__main__":
    unittest.main()
