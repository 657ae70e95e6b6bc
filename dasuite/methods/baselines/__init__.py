"""No adaptation."""

METHODS = {
    "nn": "NearestNeighbour",
    "svm": "SVM",
    "logistic": "Logistic",
    "em": "EM",
    "iw": "IW",
    "forest": "Forest",
    "pca": "PCA",
}
