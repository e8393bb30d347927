#!/usr/bin/env python3
"""Times the reading of literals, npy, npz and safetensors beside each format's own library.

    formats.py build/libreprise_codec.so

Needs numpy and safetensors, and for C++ protobuf, protoc, c++ and libprotobuf-dev.
"""

from __future__ import annotations

import argparse
import ctypes
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from ctypes import byref, c_char_p, c_size_t, c_void_p
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

HERE = Path(__file__).resolve().parent
SIZE = 64_000_000
RUNS = 9
PAGE = 4096

libc = ctypes.CDLL(None)
libc.malloc.restype = c_void_p


class Bytes(ctypes.Structure):
    _fields_ = [("data", c_char_p), ("size", c_size_t)]


class Codec:
    def __init__(self, path: Path) -> None:
        self.library = ctypes.CDLL(str(path.resolve()))
        self.library.rp_literal_data.restype = self.library.rp_bundle_value.restype = c_void_p
        self.library.rp_literal_shape.restype = c_void_p

    def call(self, name: str, *arguments: Any) -> None:
        error = ctypes.create_string_buffer(2048)
        if self.library[name](*arguments, error):
            raise SystemExit(f"{name}: {ctypes.string_at(ctypes.addressof(error) + 4).decode()}")

    def as_literal_proto(self, npy: Path) -> bytes:
        literal, path = c_void_p(), npy.with_suffix(".literal.pb")
        self.call("rp_literal_load", bytes(npy), None, None, byref(literal))
        self.call("rp_literal_save", literal, bytes(path), None, None)
        self.library.rp_literal_release(literal)
        return path.read_bytes()

    def decode(self, wire: bytes) -> None:
        literal = c_void_p()
        self.call("rp_literal_decode", Bytes(wire, len(wire)), None, byref(literal))
        self.library.rp_literal_release(literal)

    def load(self, path: Path, touch: bool) -> None:
        """Loading makes every array, in the mapped file if it can. `touch` also reads a byte of each page."""
        bundle, literal = c_void_p(), c_void_p()
        self.call("rp_bundle_load", bytes(path), None, None, byref(bundle))
        for i in range(self.library.rp_bundle_value_count(bundle) if touch else 0):
            value = c_void_p(self.library.rp_bundle_value(bundle, c_size_t(i)))
            self.call("rp_value_load", value, byref(literal))
            size = self.library.rp_shape_bytes(c_void_p(self.library.rp_literal_shape(literal)))
            data = (ctypes.c_uint8 * size).from_address(self.library.rp_literal_data(literal))
            np.frombuffer(data, np.uint8)[::PAGE].sum()
            self.library.rp_literal_release(literal)
        self.library.rp_bundle_release(bundle)


def build_peer(folder: Path) -> Any:
    schema, library = HERE.parents[1] / "schema", folder / "peer.so"
    subprocess.run(["protoc", f"-I{schema}", f"--cpp_out={folder}", "xla_data.proto"], check=True)
    sources = [str(HERE / "formats_peer.cc"), str(folder / "xla_data.pb.cc")]
    flags = ["-O2", "-DNDEBUG", "-shared", "-fPIC", f"-I{folder}", f"-o{library}"]
    subprocess.run(["c++", *flags, *sources, "-lprotobuf"], check=True)
    return ctypes.CDLL(str(library))


def copy_to_fresh_memory(wire: bytes) -> None:
    block = c_void_p(libc.malloc(c_size_t(SIZE)))
    ctypes.memmove(block, wire, SIZE)
    libc.free(block)


def race(name: str, ours: Callable[[], object], peer_name: str, peer: Callable[[], object]) -> None:
    """Both sides use one thread, and CPU time is disturbed less by other work than the clock is."""
    times: tuple[list[float], list[float]] = ([], [])
    for _ in range(RUNS):
        for action, taken in zip((ours, peer), times, strict=True):
            start = time.process_time()
            action()
            taken.append(time.process_time() - start)
    mine, theirs = map(statistics.median, times)
    print(f"| {name} | {mine * 1e3:.1f} ms | {peer_name} | {theirs * 1e3:.1f} ms | {theirs / mine:.2f} |", flush=True)


def race_literals(codec: Codec, folder: Path, floats: Any) -> None:
    peer, random, count = build_peer(folder), np.random.default_rng(0), SIZE // 4
    arrays = {
        "s32 literal, any bits": random.integers(-(2**31), 2**31, count, np.int32),
        "s32 literal, 0 to 50,000": random.integers(0, 50_000, count, np.int32),
        "s32 literal, counting up": np.arange(count, dtype=np.int32),
        "s32 literal, 0 to 99": random.integers(0, 100, count, np.int32),
        "f32 literal": floats,
    }
    for i, (name, array) in enumerate(arrays.items()):
        np.save(folder / f"{i}.npy", array)
        wire = codec.as_literal_proto(folder / f"{i}.npy")
        if peer.parse_literal(wire, len(wire)):
            raise SystemExit(f"C++ protobuf refuses the {name}")
        race(name, partial(codec.decode, wire), "C++ protobuf", partial(peer.parse_literal, wire, len(wire)))
    race("f32 literal", partial(codec.decode, wire), "`malloc`, `memcpy`", partial(copy_to_fresh_memory, wire))
    race("f32 literal", partial(codec.decode, wire), "the same with huge pages (NumPy's copy)", floats.copy)


def race_files(codec: Codec, folder: Path, floats: Any) -> None:
    layers: dict[str, Any] = {f"layer.{i}.weight": part for i, part in enumerate(np.split(floats, 16))}
    small = {f"layer.{i}.bias": floats[:64] for i in range(10_000)}
    np.save(folder / "one.npy", floats)
    np.savez(folder / "stored.npz", **layers)
    np.savez_compressed(folder / "deflated.npz", **layers)
    safetensors.numpy.save_file(layers, folder / "large.safetensors")
    safetensors.numpy.save_file(small, folder / "small.safetensors")
    rows: list[tuple[str, str, str, Callable[[Path], object]]] = [
        ("npy", "one.npy", "NumPy", np.load),
        ("npz, stored", "stored.npz", "NumPy", lambda path: dict(np.load(path))),
        ("npz, deflated", "deflated.npz", "NumPy", lambda path: dict(np.load(path))),
        ("safetensors", "large.safetensors", "safetensors", safetensors.numpy.load_file),
        ("safetensors, 10,000 arrays of 256 B", "small.safetensors", "safetensors", safetensors.numpy.load_file),
    ]
    for name, file, peer_name, peer in rows:
        # Calls through ctypes for each of many small arrays would take as long as the loading.
        ours = partial(codec.load, folder / file, touch=not file.startswith("small"))
        race(name, ours, peer_name, partial(peer, folder / file))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("library", type=Path)
    codec = Codec(parser.parse_args().library)
    floats = np.random.default_rng(0).standard_normal(SIZE // 4, np.float32)
    print("| Input | reprise | Peer | Its time | Speed-up |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        race_literals(codec, Path(folder), floats)
        race_files(codec, Path(folder), floats)


if __name__ == "__main__":
    main()
