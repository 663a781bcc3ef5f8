def check_onnx_node(node, wanted):
    pass


def check_paddle_op(op, wanted):
    pass
