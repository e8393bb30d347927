"""Runs ops with random shapes and attributes on XLA and on reprise, and compares the results.

Needs jaxlib. RP_SEEDS sets the number of modules, each of which holds sixty ops.
"""

import os
import random
import subprocess
import tempfile
import unittest
from pathlib import Path

try:
    import jax
    import numpy as np
    from jaxlib import _hlo, _jax, xla_client
except ImportError:
    jax = None

TYPES = {"s8": "i1", "u16": "u2", "s32": "i4", "s64": "i8", "f32": "f4", "f64": "f8"}
BODIES = {
    "add": "T[] add(x, y)",
    "maximum": "T[] maximum(x, y)",
    "second": "T[] copy(y)",
    "ge": "pred[] compare(x, y), direction=GE",
    "lt": "pred[] compare(x, y), direction=LT",
}
REGIONS = "".join(
    f"{name}_{t} {{ x = T[] parameter(0) y = T[] parameter(1) r = {body} }}\n".replace("T[", t + "[")
    for name, body in BODIES.items()
    for t in TYPES
)


def listed(items, separator=","):
    return separator.join(map(str, items))


class Module:
    """Each method that starts with add_ appends one op, on new arguments, to the results."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.values = np.random.default_rng(seed)
        self.lines, self.arguments, self.results = [], [], []
        self.type = "f32"
        makers = [getattr(self, name) for name in dir(self) if name.startswith("add_")]
        for _ in range(60):
            self.type = self.random.choice(list(TYPES))
            self.random.choice(makers)()

    def text(self):
        shapes, names, _ = zip(*self.results, strict=True)
        root = f"ROOT all = ({listed(shapes)}) tuple({listed(names)})"
        return f"HloModule m\n{REGIONS}ENTRY main {{\n" + "\n".join([*self.lines, root, "}\n"])

    def dims(self):
        rank = self.random.randint(1, 4)
        dims = [self.random.choice([1, 2, 3, 4, 5, 7]) for _ in range(rank)]
        dims[self.random.randrange(rank)] *= self.random.choice([1, 1, 11, 40])
        return dims

    def subset(self, items):
        return [item for item in items if self.random.random() < 0.4]

    def shuffled(self, items):
        return self.random.sample(list(items), len(items))

    def line(self, dims, text, element=None):
        name = f"v{len(self.lines)}"
        self.lines.append(f"{name} = {element or self.type}[{listed(dims)}] {text}")
        return name

    def argument(self, dims, element=None, low=0, high=50):
        element = element or self.type
        self.arguments.append(self.values.integers(low, high, dims).astype(TYPES[element]))
        return self.line(dims, f"parameter({len(self.arguments) - 1})", element)

    def zero(self):
        return self.line([], "constant(0)")

    def result(self, dims, op, operands, attributes):
        name = self.line(dims, f"{op}({listed(operands)})" + (attributes and ", " + attributes))
        self.results.append((f"{self.type}[{listed(dims)}]", name, self.lines[-1]))

    def region(self, *names):
        return f"{self.random.choice(names)}_{self.type}"

    def add_transpose(self):
        dims = self.dims()
        order = self.shuffled(range(len(dims)))
        attributes = f"dimensions={{{listed(order)}}}"
        self.result([dims[d] for d in order], "transpose", [self.argument(dims)], attributes)

    def add_broadcast(self):
        dims = self.dims()
        kept = self.subset(range(len(dims)))
        source = self.argument([dims[d] for d in kept])
        self.result(dims, "broadcast", [source], f"dimensions={{{listed(kept)}}}")

    def add_reverse(self):
        dims = self.dims()
        attributes = f"dimensions={{{listed(self.subset(range(len(dims))))}}}"
        self.result(dims, "reverse", [self.argument(dims)], attributes)

    def add_concatenate(self):
        dims = self.dims()
        d = self.random.randrange(len(dims))
        sizes = [self.random.randint(0, 9) for _ in range(3)]
        pieces = [self.argument([*dims[:d], size, *dims[d + 1 :]]) for size in sizes]
        dims[d] = sum(sizes)
        self.result(dims, "concatenate", pieces, f"dimensions={{{d}}}")

    def add_pad(self):
        dims = self.dims()
        pads = [[self.random.randint(low, 3) for low in (-2, -2, 0)] for _ in dims]
        out = [n + a + b + (n - 1) * c for n, (a, b, c) in zip(dims, pads, strict=True)]
        if min(out) > 0:
            attributes = "padding=" + listed((listed(pad, "_") for pad in pads), "x")
            self.result(out, "pad", [self.argument(dims), self.argument([])], attributes)

    def add_dynamic_slices(self):
        dims = self.dims()
        sizes = [self.random.randint(1, n) for n in dims]
        whole = self.argument(dims)
        starts = [self.argument([], "s32", -2, n + 2) for n in dims]
        attributes = f"dynamic_slice_sizes={{{listed(sizes)}}}"
        self.result(sizes, "dynamic-slice", [whole, *starts], attributes)
        self.result(dims, "dynamic-update-slice", [whole, self.argument(sizes), *starts], "")

    def add_reduce(self):
        dims = self.dims()
        gone = self.subset(range(len(dims)))
        out = [n for d, n in enumerate(dims) if d not in gone]
        attributes = f"dimensions={{{listed(gone)}}}, to_apply={self.region('add', 'maximum')}"
        self.result(out, "reduce", [self.argument(dims), self.zero()], attributes)

    def window(self, dims, most_dilation):
        fields = {"size": [], "stride": [], "pad": [], "lhs_dilate": [], "rhs_dilate": []}
        out = []
        for n in dims:
            limits = (4, 3, 3, 3, most_dilation, most_dilation)
            plain = self.random.random() < 0.4
            drawn = [1 if plain else self.random.randint(1, limit) for limit in limits]
            size, stride, low, high, base, spread = drawn
            values = (size, stride, f"{low - 1}_{high - 1}", base, spread)
            for field, value in zip(fields.values(), values, strict=True):
                field.append(value)
            out.append(((n - 1) * base + low + high - 2 - (size - 1) * spread) // stride + 1)
        return out, "window={" + " ".join(f"{k}={listed(v, 'x')}" for k, v in fields.items()) + "}"

    def add_reduce_window(self):
        dims = self.dims()
        out, window = self.window(dims, 2)
        if min(out) > 0:
            attributes = f"{window}, to_apply={self.region('add', 'maximum')}"
            self.result(out, "reduce-window", [self.argument(dims), self.zero()], attributes)

    def add_select_and_scatter(self):
        dims = self.dims()
        out, window = self.window(dims, 1)
        if min(out) > 0:
            self.type = self.random.choice(["s32", "f32", "f64"])
            operands = [self.argument(dims), self.argument(out), self.zero()]
            # Which of two equal elements XLA selects depends on the padding, so none are equal.
            self.arguments[-2].flat = self.values.permutation(self.arguments[-2].size)
            regions = f"select={self.region('ge', 'lt')}, scatter={self.region('add')}"
            self.result(dims, "select-and-scatter", operands, f"{window}, {regions}")

    def add_sort(self):
        dims = self.dims()
        d = self.random.randrange(len(dims))
        attributes = f"dimensions={{{d}}}, to_apply={self.region('lt')}"
        self.result(dims, "sort", [self.argument(dims)], attributes)

    def add_gather_and_scatter(self):
        dims = self.dims()
        roles = [self.random.choice(["window", "window", "collapsed", "batching"]) for _ in dims]
        window, collapsed, batching = (
            [d for d, role in enumerate(roles) if role == name] for name in ("window", "collapsed", "batching")
        )
        sizes = [self.random.randint(1, n) if d in window else 1 for d, n in enumerate(dims)]
        mapped = self.shuffled(collapsed + self.subset(window))
        if not mapped:
            return
        axes = self.shuffled([*batching, "free", "vector"])
        lengths = {"free": self.random.randint(1, 40), "vector": len(mapped), **dict(enumerate(dims))}
        element = self.random.choice(["s8", "s32", "s64"])
        indices = self.argument([lengths[axis] for axis in axes], element, -1, 5)
        dense = [lengths[axis] for axis in axes if axis != "vector"]
        places = sorted(self.random.sample(range(len(dense) + len(window)), len(window)))
        for place, d in zip(places, window, strict=True):
            dense.insert(place, sizes[d])
        lists = (places, collapsed, mapped, batching, [axes.index(d) for d in batching])

        def spelled(names):
            pairs = zip(names.split(), lists, strict=True)
            text = ", ".join(f"{name}={{{listed(items)}}}" for name, items in pairs)
            return f"{text}, index_vector_dim={axes.index('vector')}"

        operand = self.argument(dims)
        gather = spelled(
            "offset_dims collapsed_slice_dims start_index_map operand_batching_dims start_indices_batching_dims"
        )
        self.result(dense, "gather", [operand, indices], f"{gather}, slice_sizes={{{listed(sizes)}}}")
        scatter = spelled(
            "update_window_dims inserted_window_dims scatter_dims_to_operand_dims "
            "input_batching_dims scatter_indices_batching_dims"
        )
        attributes = f"{scatter}, to_apply={self.region('add', 'maximum', 'second')}"
        self.result(dims, "scatter", [operand, indices, self.argument(dense)], attributes)


def run_on_xla(module):
    device = jax.devices("cpu")[0]
    proto = _hlo.hlo_module_from_text(module.text()).as_serialized_hlo_module_proto()
    executable = device.client.compile_and_load(
        _jax.mlir.hlo_to_stablehlo(proto),
        xla_client.DeviceList((device,)),
        xla_client.CompileOptions(),
    )
    return executable.execute([jax.device_put(value, device) for value in module.arguments])


def run_on_reprise(module, backend):
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{i}.npy") for i in range(len(module.arguments))]
        for file, value in zip(files, module.arguments, strict=True):
            np.save(file, value)
        source, out = Path(folder, "m.hlo"), Path(folder, "out.npz")
        source.write_text(module.text())
        command = [os.environ["REPRISE"], "run", source, *files, "-o", out, "--backend", backend]
        subprocess.run(command, check=True)
        with np.load(out) as arrays:
            return list(arrays.values())


@unittest.skipIf(jax is None, "jaxlib is not installed")
class AgainstXla(unittest.TestCase):
    def test_random_shapes_and_attributes(self):
        jax.config.update("jax_enable_x64", True)
        for seed in range(int(os.environ.get("RP_SEEDS", "1"))):
            module = Module(seed)
            expected = run_on_xla(module)
            for backend in ("interp", "cpu"):
                results = zip(run_on_reprise(module, backend), expected, module.results, strict=True)
                for got, want, (_, _, line) in results:
                    with self.subTest(seed=seed, backend=backend, op=line):
                        np.testing.assert_array_equal(got, want, strict=True)


if __name__ == "__main__":
    unittest.main()
