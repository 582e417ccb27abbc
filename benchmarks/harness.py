"""What the benchmarks share: the suite's tables and folds, the ratio to a peer, and the peers themselves."""

import argparse
import csv
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

PEERS = ("catboost", "realmlp-ce", "sklearn-mlp", "logistic")


def suite_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="Parquet tables whose class column is `target`")
    parser.add_argument("--tables", nargs="+", help="only these; by default all")
    return parser


def table_names(arguments):
    return arguments.tables or sorted(path.stem for path in arguments.folder.glob("*.parquet"))


def load_table(folder, name):
    """The inputs as a pandas frame with its text columns as categories, and the classes as 0, 1, ..."""
    frame = pd.read_parquet(Path(folder) / f"{name}.parquet")
    labels = np.unique(frame.pop("target").astype(str), return_inverse=True)[1]
    text = [column for column in frame if not pd.api.types.is_numeric_dtype(frame[column])]
    return frame.astype(dict.fromkeys(text, "category")), labels


def suite_folds(labels, seed=0):
    """Five stratified folds up to 2,500 rows, the first two up to 12,000, else the first."""
    count = 5 if len(labels) <= 2500 else 2 if len(labels) <= 12_000 else 1
    return list(StratifiedKFold(5, shuffle=True, random_state=seed).split(labels, labels))[:count]


def log_loss(probabilities, labels):
    return float(-np.log(probabilities[np.arange(len(labels)), labels].clip(1e-7)).mean())


def ratio(ours, theirs, offset=0.01):
    """The geometric mean over tables. Times and sizes take no offset."""
    return float(np.exp(np.mean(np.log((np.asarray(ours) + offset) / (np.asarray(theirs) + offset)))))


def recorded_scores(folder, most_folds=5):
    """{(table, peer): {"log_loss": ..., "error": ...}} from the folder's peers.csv, averaged over folds."""
    folds = defaultdict(list)
    path = Path(folder) / "peers.csv"
    for row in csv.DictReader(path.read_text().splitlines() if path.exists() else []):
        if int(row["fold"]) < most_folds:
            folds[row["table"], row["model"]].append((float(row["log_loss"]), float(row["error"])))
    return {
        key: dict(zip(("log_loss", "error"), np.mean(rows, axis=0), strict=True))
        for key, rows in folds.items()
    }


def filled(frame):
    """The frame as CatBoost takes it: categories as text, with a level for blanks."""
    names = frame.select_dtypes("category").columns
    return frame.assign(**{name: frame[name].astype(object).fillna("?").astype(str) for name in names})


def make_peer(name, frame, classes, jobs, **settings):
    """An unfitted peer at its defaults, and the function that readies a frame for it."""
    categories = list(frame.select_dtypes("category").columns)
    if name == "catboost":
        from catboost import CatBoostClassifier

        # With many classes the default's feature combinations need over ten minutes on small tables.
        many = {"max_ctr_complexity": 1, "one_hot_max_size": 16} if classes > 2 else {}
        quiet = {"verbose": False, "allow_writing_files": False}
        return CatBoostClassifier(
            cat_features=categories, thread_count=jobs, **quiet, **many, **settings
        ), filled
    if name == "realmlp-ce":
        from pytabkit import RealMLP_TD_Classifier

        medians = frame.median(numeric_only=True).fillna(0)
        model = RealMLP_TD_Classifier(
            val_metric_name="cross_entropy",
            use_ls=False,
            n_threads=jobs,
            device="cpu",
            random_state=0,
            **settings,
        )
        return model, lambda part: part.fillna(medians)
    return _scikit_peer(name, categories, settings), filled


def _scikit_peer(name, categories, settings):
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), categories),
        remainder=make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
    )
    if name == "logistic":
        return make_pipeline(columns, LogisticRegression(max_iter=1000, **settings))
    return make_pipeline(columns, MLPClassifier(random_state=0, **settings))
