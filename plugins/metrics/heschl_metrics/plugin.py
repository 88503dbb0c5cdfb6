"""Registers the built-in metrics."""

from heschl import MetricCard, MetricEntry, hookimpl
from heschl.contracts import RuleEntry

_KELL = "Kell, Yamins, Shook, Norman-Haignere & McDermott (2018), Neuron."
_KORNBLITH = "Kornblith, Norouzi, Lee & Hinton (2019), ICML."


_CRITERIA = {
    "free-energy": "A generative model's log evidence, by variational Laplace.",
    "aic": "The same fit's accuracy, less the number of parameters.",
    "bic": "The same fit's accuracy, less half that number times the log of the number of scans.",
}


def _entry(factory: str, options: dict[str, object] | None = None, **card: object) -> MetricEntry:
    return MetricEntry(MetricCard.model_validate(card), f"heschl_metrics.{factory}", options or {})


@hookimpl
def heschl_metrics() -> list[MetricEntry]:
    """See `Hooks`."""
    return [
        _entry(
            "ridge.r2:RidgeR2",
            name="ridge-r2",
            kind="encoding",
            description="Variance that ridge regression explains in held-out sounds.",
            citation=_KELL,
        ),
        _entry(
            "evidence.bayes_factor:BayesFactor",
            name="bayes-factor",
            kind="encoding",
            description="Log evidence for a linear readout of the layers, against the mean alone.",
            log_evidence=True,
        ),
        _entry(
            "ridge.lagged:LaggedRidge",
            name="lagged-ridge",
            kind="encoding",
            compares="time courses",
            description="Variance over time that ridge explains from lags of 0 to 400 ms.",
        ),
        _entry(
            "ridge.lagged:LaggedRidge",
            {"longest_lag": 0.2, "components": 64, "bin_seconds": 0.02, "ccnorm": True},
            name="lagged-ccnorm",
            kind="encoding",
            compares="spike counts",
            description="Noise-corrected correlation of ridge's predictions, from lags to 200 ms.",
            citation="Schoppe et al. (2016).",
        ),
        _entry(
            "ridge.response_functions:ResponseFunctions",
            name="response-function",
            kind="continuous",
            compares="recordings",
            description="Correlation of a held-out recording with a response function's output.",
            citation="Crosse, Di Liberto, Bednar & Lalor (2016), Frontiers in Human Neuroscience.",
        ),
        *(
            _entry(
                "evidence.laplace:VariationalLaplace",
                {"criterion": name},
                name=name,
                kind="evidence",
                description=description,
                citation="Friston et al. (2007), NeuroImage.",
                log_evidence=True,
            )
            for name, description in _CRITERIA.items()
        ),
        _entry(
            "similarity.kernel_alignment:UnbiasedCka",
            name="cka",
            kind="similarity",
            description="Linear centred kernel alignment, with the unbiased estimator.",
            citation=_KORNBLITH,
        ),
        _entry(
            "similarity.kernel_alignment:Rv",
            name="cka-biased",
            kind="similarity",
            description="Linear CKA with the biased estimator; it equals rv.",
            citation=_KORNBLITH,
        ),
        _entry(
            "similarity.kernel_alignment:Rv",
            name="rv",
            kind="similarity",
            description="The RV coefficient. It tends to 1 for unrelated wide matrices.",
            citation="Robert & Escoufier (1976), Applied Statistics.",
        ),
        _entry(
            "similarity.kernel_alignment:Rv2",
            name="rv2",
            kind="similarity",
            description="The RV coefficient without the Gram matrices' diagonals.",
            citation="Smilde, Kiers, Bijlsma, Rubingh & van Erk (2009), Bioinformatics.",
        ),
        _entry(
            "similarity.rsa:Rsa",
            name="rsa",
            version=2,
            kind="similarity",
            description="Spearman correlation between two sets of correlation distances.",
            citation="Kriegeskorte, Mur & Bandettini (2008), Frontiers in Systems Neuroscience.",
        ),
        _entry(
            "similarity.patterns:ResponseRatio",
            name="response-ratio",
            kind="similarity",
            compares="response levels",
            description="The median unit's mean response to one set of sounds over another.",
            citation=_KELL,
        ),
        _entry(
            "similarity.patterns:ConfusionSimilarity",
            name="confusion-similarity",
            kind="similarity",
            compares="confusions",
            description="Spearman correlation of two confusion matrices, off the diagonal.",
        ),
        _entry(
            "similarity.patterns:ChoiceAgreement",
            name="choice-agreement",
            kind="similarity",
            compares="choices",
            description="The share of the listeners' choices that the model makes too.",
        ),
        _entry(
            "similarity.patterns:PatternCorrelation",
            name="pattern-correlation",
            kind="similarity",
            compares="patterns",
            description="Pearson correlation between two patterns of results.",
        ),
        _entry(
            "similarity.patterns:RankCorrelation",
            name="rank-correlation",
            kind="similarity",
            compares="patterns",
            description="Spearman correlation between two patterns of results.",
        ),
    ]


@hookimpl
def heschl_rules() -> list[RuleEntry]:
    """See `Hooks`."""
    title = "Kumar's rule, that AIC and BIC must agree"
    return [RuleEntry("kumar", title, "heschl_metrics.evidence.kumar:kumar_rule")]
