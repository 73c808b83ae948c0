"""What the estimators' docstrings share. Their own parameters are explained as in their verbs."""

from functools import partial

from nirx.core.docs import Documented

EVERY = """
Parameters
----------
wavelength : array-like, optional
    The columns of a plain matrix, in nm. Without an axis they count as the channels 0, 1, 2...
wavenumber : array-like, optional
    The columns of a plain matrix, in cm-1.
X : xarray.DataArray, pandas.DataFrame or array-like
    A spectrum a row. A DataArray, or a DataFrame with positions as headings, brings its own axis.
y : array-like
    The reference values or classes, for an estimator that uses any. Labelled ones are matched by sample.
groups : array-like, optional
    The specimen or batch of each row. The folds inside keep those rows together.
sample_weight : array-like, optional
    The weight of each row in the score.

Examples
--------
>>> import nirx
>>> meat = nirx.datasets.load("tecator")[:40]
"""

FITTED = """
Attributes
----------
n_features_in_ : int
    The number of channels at `fit`.
feature_names_in_ : numpy.ndarray
    Their headings, if X was a DataFrame and those were text.
"""

MODEL = """\
model_ : Model
    The fitted nirx model, with its intervals, flags, plots and `save`.
"""

LINEAR = """\
coef_ : numpy.ndarray
    (responses, channels), for the spectra after the model's own steps. For classes it is that of
    `decision_function`, and so has one row for two classes.
intercept_ : numpy.ndarray
    (responses,).
"""

a_method = Documented(EVERY)
a_step = partial(Documented, EVERY + FITTED)
a_model = partial(Documented, EVERY + FITTED + MODEL)
a_linear_model = partial(Documented, EVERY + FITTED + MODEL + LINEAR)
