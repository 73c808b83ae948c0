"""The modelling methods, one to a file: settings and `fit`, a predictor, and what its model has to show."""

from nirx.methods.ann import ANN, NetworkModel
from nirx.methods.calibrate import AveragedModel, Calibrate
from nirx.methods.gp import GP, GPModel
from nirx.methods.lda import LDA
from nirx.methods.local import Local, LocalModel
from nirx.methods.lssvm import LSSVM, LSSVMModel
from nirx.methods.pca import PCA, PCAModel
from nirx.methods.pls import PCR, PLS, PLSDA, LatentModel
from nirx.methods.simca import SIMCA, SimcaModel

__all__ = [
    "ANN",
    "GP",
    "LDA",
    "LSSVM",
    "PCA",
    "PCR",
    "PLS",
    "PLSDA",
    "SIMCA",
    "AveragedModel",
    "Calibrate",
    "GPModel",
    "LSSVMModel",
    "LatentModel",
    "Local",
    "LocalModel",
    "NetworkModel",
    "PCAModel",
    "SimcaModel",
]
