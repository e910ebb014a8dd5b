from sklearn.utils.estimator_checks import parametrize_with_checks

from vfr import exemplar

ESTIMATORS = [
    exemplar.STHAC(),
    exemplar.STHAC(fusion="local", embedding="pca"),
    exemplar.HAC(),
    exemplar.HAC(metric="geodesic"),
    exemplar.KMeansSelector(),
    exemplar.RandomSelector(),
    exemplar.LLE(),
    exemplar.EDBN(prominence="inverse", rule="sequence"),
    *(make() for make in exemplar.PROJECTIONS.values()),
    *(make() for make in exemplar.CLASSIFIERS.values()),
]


@parametrize_with_checks(ESTIMATORS)
def test_follows_the_estimator_contract(estimator, check):
    check(estimator)
