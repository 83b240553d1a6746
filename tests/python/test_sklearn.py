import pickle

import cv2
import fovea
import numpy as np
import pytest
from fovea.sklearn import FoveaClassifier, FoveaTransformer
from helpers import BUILD
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline


@pytest.fixture
def data(photos):
    """The classes sort in another order as numbers than as text."""
    paths = sorted(photos.glob("train/*/*"))
    return paths, np.repeat([10, 9, 100], 8)


def test_a_classifier_keeps_the_types_of_its_labels(data):
    paths, y = data
    classifier = FoveaClassifier("classify/hog_svm")
    with pytest.raises(NotFittedError):
        classifier.predict(paths)
    copy = pickle.loads(pickle.dumps(classifier.fit(paths, y)))
    assert copy.predict(paths).tolist() == y.tolist()
    assert copy.classes_[copy.decision_function(paths).argmax(axis=1)].tolist() == y.tolist()
    with pytest.raises(fovea.Error, match="absent.jpg"), pytest.warns(fovea.FoveaWarning):
        copy.predict([paths[0], "absent.jpg"])
    images = np.stack([cv2.imread(str(path)) for path in paths])
    assert cross_val_score(classifier, images, y == 9, cv=2, scoring="roc_auc").tolist() == [1, 1]


def test_a_grid_reaches_the_nodes_in_other_processes(data, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(BUILD / "python"))
    grid = {"model__c": [np.float64(0.1)], "hog__cell_size": [8, 16]}
    search = GridSearchCV(
        FoveaClassifier("classify/hog_svm"), grid, cv=2, n_jobs=2, error_score="raise"
    ).fit(*data)
    assert search.best_score_ == 1
    assert search.best_estimator_.settings["hog.cell_size"] == search.best_params_["hog__cell_size"]
    with pytest.raises(fovea.UsageError, match="no parameter 'cc'"):
        FoveaClassifier("classify/hog_svm").set_params(model__cc=1).fit(*data)


def test_a_transformer_fits_only_what_it_needs(data):
    paths, y = data
    words = FoveaTransformer("classify/phow", "pyramid", {"words.size": 5})
    assert pickle.loads(pickle.dumps(words.fit(paths))).transform(paths).shape == (24, 5 * 20)
    pipeline = make_pipeline(words, LogisticRegression(C=1e4))
    search = GridSearchCV(pipeline, {"foveatransformer__words__size": [9]}, cv=2).fit(paths, y)
    assert search.best_score_ == 1
    assert search.best_estimator_[0].transform(paths[:1]).shape == (1, 9 * 20)
