"""What is particular to Paddle's files: versions, old forms, weights and unknown ops."""

import json
import shutil

import numpy as np
import peers
import pytest
from paddle_programs import INPUTS, P, editing, framework_pb2, save_program, translate_to_pir
from support import assert_matches, normal, save_onnx, tool

import paddle_mlir

SUFFIXES = [".pdmodel", ".json"]
LAYER = "P.nn.BatchNorm2D(3).eval()(P.nn.Conv2D(4, 3, 3)(x))"


def save(folder, *expressions, suffix=".pdmodel"):
    return save_program(folder, expressions, dynamic=True, pir=suffix == ".json")[0]


def run(path):
    return paddle_mlir.compile(path).run(INPUTS)


def find_ops(program, *types):
    return [op for block in program.blocks for op in block.ops if op.type in types]


def edit_json(path, change):
    """Passes every object of the document to `change`."""
    document = json.loads(path.read_text(), object_hook=lambda node: change(node) or node)
    path.write_text(json.dumps(document))


def remove(entries, *names):
    for entry in [entry for entry in entries if entry.name in names]:
        entries.remove(entry)


@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_pir_numbers_have_the_width_of_their_version(tmp_path, version):
    path = save(
        tmp_path,
        "[F.leaky_relu(x, 0.25), F.softplus(x, 2), F.max_pool2d(x, 3, 2, 1), P.kthvalue(x, 2)[0]]",
        "[F.interpolate(x, scale_factor=1.5), F.group_norm(x, 2, weight=w(4), bias=w(4))]",
        suffix=".json",
    )
    want = peers.paddle_runner(path)(INPUTS)
    widened = {2: ["1.pool2d"], 3: ["1.kthvalue"]}
    widened[4] = ["1.leaky_relu", "1.softplus", "1.nearest_interp", "1.group_norm"]
    older = {name for since, names in widened.items() if since > version for name in names}

    def downgrade(node):
        if "magic" in node:
            node["version"] = version
        if node.get("#") in older:
            text = json.dumps(node["A"]).replace("a_i64", "a_i32").replace("a_f64", "a_f32")
            assert text != json.dumps(node["A"])
            node["A"] = json.loads(text)

    edit_json(path, downgrade)
    assert_matches(peers.paddle_runner(path)(INPUTS), want, 0)
    assert_matches(run(path), want, 1e-6)


def test_a_newer_pir_version_is_refused(tmp_path):
    path = save(tmp_path, "x + 1", suffix=".json")
    edit_json(path, lambda node: node.update(version=5) if "magic" in node else None)
    with pytest.raises(paddle_mlir.Error, match=r"PIR version 5, and the newest .* is 4"):
        paddle_mlir.load(path)


def test_an_old_file_lacks_newer_attributes(tmp_path):
    path = save(
        tmp_path,
        "op('conv2d', x, w(3, 4, 3, 3), paddings=[1, 2])",
        "op('conv2d_transpose', x, w(4, 3, 3, 3), strides=[2, 2])",
        "op('pool2d', x, ksize=[3, 3], paddings=[1, 1], pooling_type='avg')",
    )
    want = peers.paddle_runner(path)(INPUTS)
    with editing(path) as program:
        for op in find_ops(program, "conv2d", "conv2d_transpose", "pool2d"):
            newer = ["padding_algorithm", "output_padding", "output_size", "adaptive", "exclusive"]
            remove(op.attrs, *newer, "data_format")
            op.attrs.add(name="data_format", type=framework_pb2.STRING, s="AnyLayout")
    assert_matches(run(path), want, 1e-5)


def test_ops_that_paddle_3_does_not_save(tmp_path):
    path = save(
        tmp_path,
        "op('pad', x, paddings=[0, 0, 0, 0, 1, 2, 3, 0], pad_value=2.0)",
        "op('one_hot_v2', op('abs', k)[:, 0, :1], depth=6)",
    )
    padded, rows, *_ = peers.paddle_runner(path)(INPUTS).values()
    with editing(path) as program:
        pad, one_hot = find_ops(program, "pad", "one_hot_v2")
        pad.type, one_hot.type = "pad2d", "one_hot"
        del next(attr for attr in pad.attrs if attr.name == "paddings").ints[:4]
        program.blocks[0].ops.add(type="assert").inputs.add(parameter="Cond", arguments=["b"])
    got = list(run(path).values())
    np.testing.assert_array_equal(got[0], padded)
    np.testing.assert_array_equal(got[1], rows[:, 0])


def test_rms_norm_which_paddle_has_no_cpu_kernel_for(tmp_path):
    path = save(tmp_path, "op('elementwise_mul', x, z[0, 0])")
    with editing(path) as program:
        [op] = find_ops(program, "elementwise_mul")
        op.type, op.outputs[0].parameter = "rms_norm", "y"
        op.inputs[0].parameter, op.inputs[1].parameter = "x", "scale"
        del op.attrs[:]
        op.attrs.add(name="normalized_shape", type=framework_pb2.LONGS, longs=[7])
        op.attrs.add(name="epsilon", type=framework_pb2.FLOAT64, float64=0.1)
    x = INPUTS["x"]
    want = x / np.sqrt((x * x).mean(-1, keepdims=True) + 0.1) * INPUTS["z"][0, 0]
    np.testing.assert_allclose(next(iter(run(path).values())), want, atol=1e-5)


def test_inputs_and_outputs_follow_col_and_not_the_order_of_ops(tmp_path):
    path = save(tmp_path, "[x - z, z * 2]")
    want = peers.paddle_runner(path)(INPUTS)
    with editing(path) as program:
        for kind in ("feed", "fetch"):
            ops = find_ops(program, kind)
            for op, saved in zip(ops, [op.SerializeToString() for op in ops][::-1], strict=True):
                op.ParseFromString(saved)
    model = paddle_mlir.compile(path)
    assert [spec.name for spec in model.inputs] == list(INPUTS)
    assert_matches(model.run(INPUTS), want, 0)


def test_variables_that_are_overwritten_in_place(tmp_path):
    steps = "[(t := x * 2), (a := t + 1), P.assign(t * t, t), (e := t + 1), P.assign(-e, t)]"
    path = save(tmp_path, f"({steps} and [a, e, t * 1])")
    x = INPUTS["x"]
    got = list(run(path).values())
    np.testing.assert_allclose(got[:3], [x * 2 + 1, x * x * 4 + 1, -(x * x * 4 + 1)], atol=1e-5)


def test_an_in_place_op_of_pir_changes_its_operand(tmp_path):
    path = save(tmp_path, "[(t := P.sin(x)) + 1, P.exp(t) + 1, t + 2]", suffix=".json")
    path.write_text(path.read_text().replace('"1.exp"', '"1.exp_"'))
    want = peers.paddle_runner(path)(INPUTS)
    np.testing.assert_allclose(list(want.values())[2], np.exp(np.sin(INPUTS["x"])) + 2, 1e-6)
    assert_matches(run(path), want)


def test_a_scalar_of_an_old_file_has_shape_1_where_an_op_needs_that(tmp_path):
    pick = "op('slice', x[0, 0, 0], axes=[0], starts=[{0}], ends=[{0} + 1], decrease_axis=[0])"
    path = save(tmp_path, pick.format(1), f"P.stack([{pick.format(2)}, {pick.format(3)}])")
    want = peers.paddle_runner(path)(INPUTS)
    assert [array.shape for array in want.values()][:2] == [(), (2,)]
    with editing(path) as program:
        [stack] = find_ops(program, "stack")
        stack.type, stack.outputs[0].parameter = "concat", "Out"
        for variable in program.blocks[0].vars:
            if variable.name in stack.inputs[0].arguments:
                variable.type.dense_tensor.tensor.dims[:] = [1]
    assert_matches(run(path), want, 0)


def test_an_attribute_may_name_a_variable(tmp_path):
    path = save(tmp_path, "op('reduce_sum', x, dim=[c([1], 'int64'), c([3], 'int64')])")
    with editing(path) as program:
        assert framework_pb2.VARS in [a.type for a in find_ops(program, "reduce_sum")[0].attrs]
    np.testing.assert_allclose(next(iter(run(path).values())), INPUTS["x"].sum((1, 3)), atol=1e-5)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_model_is_found_by_file_folder_prefix_or_params(tmp_path, suffix):
    path = save(tmp_path, LAYER, suffix=suffix)
    (tmp_path / "config.json").write_text("{}")
    counts = paddle_mlir.load(path).count_ops()
    assert paddle_mlir.load(tmp_path).count_ops() == counts
    assert paddle_mlir.load(tmp_path / "model").count_ops() == counts
    odd = shutil.move(path, tmp_path / "program"), tmp_path / "params"
    shutil.move(path.with_suffix(".pdiparams"), odd[1])
    done = tool("paddle-mlir", "run", odd[0], "--params", odd[1], "--random-inputs")
    assert done.returncode == 0, done.stderr


def test_a_1x_folder_with_combined_parameters(tmp_path):
    path = save(tmp_path, LAYER)
    want = peers.paddle_runner(path)(INPUTS)
    path.rename(tmp_path / "__model__")
    path.with_suffix(".pdiparams").rename(tmp_path / "__params__")
    assert_matches(run(tmp_path), want)


@pytest.mark.parametrize("target", SUFFIXES)
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_program_without_weights_is_inspected_and_rewritten(tmp_path, suffix, target):
    path = save(tmp_path, f"{LAYER} * c([[[1.5]], [[2.0]], [[-1.0]]]) * 1", suffix=suffix)
    want = peers.paddle_runner(path)(INPUTS)
    weights = path.with_suffix(".pdiparams").rename(tmp_path / "elsewhere")
    done = tool("paddle-mlir", "info", path)
    assert done.returncode == 0, done.stderr
    assert "weights: their file is missing" in done.stdout
    assert "the weights file is missing" in tool("paddle-mlir", "bench", path).stderr

    stored, written = tmp_path / "stored.mlir", tmp_path / f"written{target}"
    for source, result in [(path, stored), (stored, written)]:
        done = tool("paddle-mlir", "convert", source, "-o", result)
        assert done.returncode == 0, done.stderr
    assert not written.with_suffix(".pdiparams").exists()
    weights.rename(written.with_suffix(".pdiparams"))
    assert_matches(peers.paddle_runner(written)(INPUTS), want)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_unknown_ops_pass_through_to_the_same_format(tmp_path, suffix):
    path = save(
        tmp_path,
        "F.relu(op('logcumsumexp', x * 1, axis=1)) * w(7)",
        "op('multi_dot', [w(3, 4), w(4, 5), w(5, 2)]) * f(n)",
        "op('unique', i[0, 0, :, :2], axis=[0], is_sorted=True)",
    )
    want = peers.paddle_runner(path)(INPUTS)
    path = translate_to_pir(path) if suffix == ".json" else path
    stored, written = tmp_path / "stored.mlirbc", tmp_path / f"written{suffix}"
    paddle_mlir.load(path).optimize().save(stored)
    module = paddle_mlir.load(stored)
    module.save(written)
    assert_matches(peers.paddle_runner(written)(INPUTS), want, 1e-6)

    other = tmp_path / f"other{SUFFIXES[suffix == '.pdmodel']}"
    with pytest.raises(paddle_mlir.Error, match=f"'logcumsumexp' can only be .* a \\{suffix}"):
        module.save(other)
    assert not list(tmp_path.glob("other*"))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_custom_op_keeps_its_name_and_attributes(tmp_path, suffix):
    path, written = save(tmp_path, "F.elu(x, 0.625) + 1", suffix=suffix), tmp_path / f"w{suffix}"
    if suffix == ".json":
        path.write_text(path.read_text().replace('"1.elu"', '"3.my_op"'))
    else:
        with editing(path) as program:
            find_ops(program, "elu")[0].type = "my_op"
    paddle_mlir.load(path).optimize().save(written)
    assert paddle_mlir.load(written).count_ops()["paddle.my_op"] == 1
    if suffix == ".json":
        written.write_text(written.read_text().replace('"3.my_op"', '"1.elu"'))
    else:
        with editing(written) as program:
            find_ops(program, "my_op")[0].type = "elu"
    x = INPUTS["x"]
    got = next(iter(peers.paddle_runner(written)(INPUTS).values()))
    np.testing.assert_allclose(got, np.where(x > 0, x, np.expm1(x) * 0.625) + 1, atol=1e-6)


def test_info_lists_all_that_is_unsupported_at_once(tmp_path):
    path = save(
        tmp_path,
        "op('relu', op('lgamma', op('lgamma', x)))",
        "loop(n, lambda _, y: [op('digamma', y)], x * 1)",
        "op('conv2d', x, w(3, 4, 3, 3))",
    )
    with editing(path) as program:
        for name in ("novelty", "oddity"):
            find_ops(program, "conv2d")[0].attrs.add(name=name, type=framework_pb2.INT, i=1)
    done = tool("paddle-mlir", "info", path)
    assert done.returncode == 1
    lines = [" ".join(line.split()) for line in done.stderr.splitlines()[1:]]
    assert [line.partition("; first at ")[0] for line in lines] == [
        "2 the op 'lgamma' is not supported",
        "1 the op 'digamma' is not supported",
        "1 conv2d with attribute 'novelty' or with attribute 'oddity' is not supported",
    ]
    assert "model.pdmodel: op 8 (lgamma_0.tmp_0)" in lines[0]
    assert "model.pdmodel: block 1 op 1 (digamma_0.tmp_0)" in lines[1]


def test_a_damaged_pir_file_is_refused_and_never_crashes(tmp_path):
    path = save(tmp_path, LAYER, "nested(n, x)", suffix=".json")
    whole = path.read_text()
    for text, message in [
        (whole[: len(whole) // 2], "truncated, or is not JSON"),
        ('{"vocabulary": []}', "not a Paddle program"),
        ("[" * 100000, "nests too deeply"),
        (whole.replace('"I":[{"%":', '"I":[{"%":9999', 1), "used before anything defines it"),
    ]:
        path.write_text(text)
        with pytest.raises(paddle_mlir.Error, match=message):
            paddle_mlir.load(path)

    random, refused = np.random.default_rng(0), 0
    for _ in range(100):
        document, places = json.loads(whole), []

        def collect(node, places=places):
            for key in node if isinstance(node, dict) else range(len(node)):
                places.append((node, key))
                if isinstance(node[key], dict | list) and key not in ("OA", "TT"):
                    collect(node[key])

        collect(document)
        node, key = places[random.integers(len(places))]
        node[key] = [None, -7, "x", [], {}, 1e30][random.integers(6)]
        path.write_text(json.dumps(document))
        try:
            paddle_mlir.load(path)
        except paddle_mlir.Error:
            refused += 1
    assert refused > 10


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_written_files_keep_the_interface_and_repeat_exactly(tmp_path, suffix):
    inputs = {"zeta": normal(2, 3), "alpha": normal(2, 3, seed=1), "unused": normal(2, 3)}
    body = "y=Sub(zeta,alpha) same=Identity(y) copy=Identity(alpha) fixed=Identity(w)"
    source = save_onnx(
        tmp_path, body, inputs, {"w": normal(4)}, outputs="y same copy fixed", dynamic=(0,)
    )
    flag = "--export-pir" if suffix == ".json" else "--export-paddle"
    paths = [tmp_path / f"{name}{suffix}" for name in "ab"]
    for path in paths:
        assert tool("paddle-translate", flag, source, "-o", path).returncode == 0
    for kind in (suffix, ".pdiparams"):
        assert paths[0].with_suffix(kind).read_bytes() == paths[1].with_suffix(kind).read_bytes()
    assert_matches(peers.paddle_runner(paths[0])(inputs), peers.onnxruntime_runner(source)(inputs))
    ours, again = paddle_mlir.compile(source), paddle_mlir.compile(paths[0])
    assert (again.inputs, again.outputs) == (ours.inputs, ours.outputs)


def test_paddle_3_loads_a_written_program_as_a_layer(tmp_path):
    path = save(tmp_path, LAYER, suffix=".json")
    paddle_mlir.load(path).optimize().save(tmp_path / "written.json")
    with P.pir_utils.IrGuard():
        P.disable_static()
        got = P.jit.load(str(tmp_path / "written"))(*map(P.to_tensor, INPUTS.values()))[0].numpy()
    assert peers.relative_error(got, next(iter(peers.paddle_runner(path)(INPUTS).values()))) < 1e-5
