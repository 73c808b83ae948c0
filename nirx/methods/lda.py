"""Linear discriminant analysis on principal components."""

from nirx.core.records import record
from nirx.methods.pls import PCR


@record("lda")
class LDA(PCR):
    """PCR of the coded classes, whose responses go to the discriminant that every classifier has.

    That is the discriminant of the scores themselves: regressing the classes on the scores keeps every
    direction that parts the class means. So one decomposition for each fold serves all ranks, as in PCR.
    """

    tasks = ("classification",)
