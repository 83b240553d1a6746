#!/usr/bin/env python3
"""The network graphs. Its Python needs PyTorch, timm, transformers and scikit-learn."""

import argparse
import sys
from pathlib import Path

import numpy as np
import timm
import torch
import transformers
from measure import FASHION, FOVEA, Part, compare, print_accuracy, print_row, process, run_parts
from PIL import Image


def agreement(args: argparse.Namespace, scratch: Path) -> None:
    """The least cosine with timm's features, over the same pixels."""
    folder = scratch / "pixels"
    folder.mkdir()
    for i, file in enumerate(sorted(args.data.glob("caltech101/test/*/*"))[::40]):
        Image.open(file).convert("RGB").resize((224, 224)).save(folder / f"{i:03}.png")
    pixels = np.stack([Image.open(file) for file in sorted(folder.iterdir())]) / 255
    scaled = (pixels - timm.data.IMAGENET_DEFAULT_MEAN) / timm.data.IMAGENET_DEFAULT_STD
    for name in ["resnet18.a1_in1k", "resnet50.a1_in1k"]:
        with torch.inference_mode():
            theirs = timm.create_model(name, pretrained=True, num_classes=0).eval()(
                torch.tensor(scaled).float().permute(0, 3, 1, 2)
            )
        for node, setting in [
            ("torch", "device: auto"),
            ("onnx", "precision: float"),
            ("onnx", "precision: int8"),
        ]:
            graph, model = scratch / "net.yaml", scratch / "net.fovea"
            graph.write_text(
                f"fovea: 1\nnodes:\n  data: {{use: dataset}}\n"
                f"  net: {{use: {node}.resnet, in: data.image, "
                f"with: {{weights: timm/{name}, {setting}}}}}\noutputs: {{net: net}}\n"
            )
            process(FOVEA, "train", graph, "--data", args.data / "caltech101/train", "-o", model)
            process(FOVEA, "predict", model, folder, "--export", "net", "--out", scratch)
            cosines = torch.cosine_similarity(
                torch.tensor(np.load(scratch / "net.npy")).double(), theirs.double()
            )
            print_row(name, f"{node}.resnet, {setting}", f"{cosines.min():.7f}")


def speed(args: argparse.Namespace, _scratch: Path) -> None:
    train, test = args.data / "caltech101/train", args.data / "caltech101/test"
    ours = process(FOVEA, "run", "classify/transfer", "--train", train, "--test", test, "--json")
    for precision in ["float32", "bfloat16"]:
        theirs = process(
            sys.executable, Path(__file__).with_name("torch_peer.py"), train, test, precision
        )
        accuracies = (
            ours.json["metrics"]["mean_class_accuracy"],
            theirs.json["mean_class_accuracy"],
        )
        remark = "mean class accuracy {:.3f} and {:.3f}".format(*accuracies)
        compare(
            "classify/transfer, whole process",
            ours.seconds,
            f"PyTorch, {precision}",
            theirs.seconds,
            remark,
        )


def accuracy(args: argparse.Namespace, scratch: Path) -> None:
    caltech = ("caltech101", args.data / "caltech101/train", args.data / "caltech101/test")
    lists = args.data / "voc2007/ImageSets/Main"
    print_accuracy("classify/finetune", *caltech)
    print_accuracy(
        "classify/transfer",
        "voc2007",
        lists / "train.txt",
        lists / "val.txt",
        ["score.use=evaluator.labels"],
    )
    print_accuracy("classify/convnet", "Fashion-MNIST", *FASHION)

    few = ["--per-class=5", "--test-per-class=5"]
    dino = transformers.AutoModel.from_pretrained("facebook/dinov2-small").eval()
    torch.onnx.export(dino, (torch.zeros(1, 3, 224, 224),), scratch / "dinov2.onnx", verbose=False)
    print_accuracy("classify/onnx", *caltech, [f"net.weights={scratch / 'dinov2.onnx'}", *few])
    print_accuracy("classify/transfer", *caltech, few)


def detection(args: argparse.Namespace, scratch: Path) -> None:
    """The graph gains a branch without box regression, so that one run gives both figures."""
    text = (Path(__file__).parent.parent / "graphs/detect/rcnn.yaml").read_text()
    branch = (
        "  kept:    {use: nms.greedy, in: found}\n"
        "  unmoved: {use: evaluator.voc, in: {boxes: kept, truth: data.boxes}}\n"
    )
    graph, model = scratch / "rcnn.yaml", scratch / "rcnn.fovea"
    graph.write_text(text.replace("outputs:", branch + "outputs:"))
    lists = args.data / "voc2007/ImageSets/Main"
    rule = [f"--set={node}.eleven_points=true" for node in ["score", "unmoved"]]
    done = process(
        FOVEA,
        "run",
        graph,
        "--train",
        lists / "train.txt",
        "--test",
        lists / "val.txt",
        *rule,
        "-o",
        model,
        "--json",
    )
    found = done.json["metrics"]
    images = sorted(args.data.glob("voc2007/JPEGImages/*"))[:20]
    each = process(FOVEA, "predict", model, *images, "--threads", 1).seconds / len(images)
    figures = (
        f"11-point `map` {found['map']:.3f}, or {found['unmoved.map']:.3f} without box regression"
    )
    print_row(
        "`detect/rcnn`",
        "voc2007",
        figures,
        f"{done.seconds:.0f} s",
        f"{each:.2f} s an image on one thread",
    )


def main() -> None:
    parts: dict[str, Part] = {
        part.__name__: part for part in [agreement, speed, accuracy, detection]
    }
    run_parts(parts, __doc__, "holds caltech101, with train and test; and voc2007")


if __name__ == "__main__":
    main()
