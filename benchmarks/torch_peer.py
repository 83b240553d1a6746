"""classify/transfer as a script of PyTorch, timm and scikit-learn. Usage: TRAIN TEST [bfloat16]"""

import json
import sys
from typing import Any

import timm
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from torchvision import datasets, transforms

network = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=0)
network = network.eval().to(memory_format=torch.channels_last)
prepare = transforms.Compose(
    [
        transforms.Resize((224, 224)),
        transforms.ToTensor(),
        transforms.Normalize(timm.data.IMAGENET_DEFAULT_MEAN, timm.data.IMAGENET_DEFAULT_STD),
    ]
)


def features(folder: str) -> tuple[Any, Any]:
    images = datasets.ImageFolder(folder, prepare)
    with torch.inference_mode(), torch.autocast("cpu", enabled="bfloat16" in sys.argv):
        batches = torch.utils.data.DataLoader(images, batch_size=16)
        rows = [
            network(batch.to(memory_format=torch.channels_last)).float() for batch, _ in batches
        ]
    return torch.nn.functional.normalize(torch.cat(rows)).numpy(), images.targets


model = LogisticRegression(C=100, max_iter=1000).fit(*features(sys.argv[1]))
vectors, truth = features(sys.argv[2])
print(json.dumps({"mean_class_accuracy": balanced_accuracy_score(truth, model.predict(vectors))}))
