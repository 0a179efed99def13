"""The model of `train-nb` in scikit-learn. It is run as `sklearn_svm.py` is."""

import html
import re
import sys

import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import ComplementNB
from sklearn.pipeline import make_pipeline


def clean(text: str) -> str:
    return re.sub(r"https?://\S+|@\w+", " ", html.unescape(text))


train, test = (pd.read_parquet(path) for path in sys.argv[1:3])
model = make_pipeline(CountVectorizer(binary=True, ngram_range=(1, 2)), ComplementNB())
print(model.fit(train.text.map(clean), train.city).score(test.text.map(clean), test.city))
