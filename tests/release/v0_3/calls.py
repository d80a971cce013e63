"""Commands whose folders commit 28bd863 stored, in `folders`. Never make those again."""

RUNS = {
    "validate": "sizes=[9,20] r=[1,10] methods=[local,coarse,fine] privacy=[0.5,1] baseline=local quantiles=[0.5,0.9] "
    "replicates=17000",
    "fedavg": "sizes=[9,20] methods=[uniform,fedavg] fedavg.rounds=[1,3] replicates=17000",
    "fedavg_entry": "sizes=[9,20] 'methods=[{name:fedavg,rounds:2}]' baseline=fedavg replicates=17000",
    "lasso": "sizes=[9,20] task=regression learner=lasso methods=[local,fine] replicates=200 pilot=100",
    "offsets": "sizes=[10,20,30] r=100 offsets=[0,0,10] replicates=17000",
    "correlated": "sizes=[10,20,30] clusters=[0,0,1] correlation=0.9 methods=[uniform,fine] replicates=17000",
    "plugin": "sizes=[9,20] methods=[local,mine.py:noisy_mean] traits.epsilon=[1,2] replicates=17000",
    "plugin_task": "sizes=[9,20] task=mine.py:Median methods=[local,uniform] replicates=2000",
    "game": "study=game sizes=[1,8,15] r=[1,10] method=[uniform,fine] privacy=0.5",
    "offset_game": "study=game sizes=[10,20,30] r=100 offsets=[0,0,10] method=fine",
    "plugin_loss": "study=game sizes=[5,5,50] loss=mine.py:crowding",
    "measured": "study=game errors=measured sizes=[5,8,30] r=10 method=fine replicates=17000",
    "strategy": "study=strategy sizes=[5,5,5] mu_e=1 sigma2=[0,0.1] actions=[0,2,4,6] effort=0.01",
    "measured_strategy": "study=strategy errors=measured sizes=[5,5] r=10 actions=[2,6] effort=0.05 replicates=17000",
    "claims": "study=claims claims=[anarchy.small,anarchy.small_literal,optimal.swap] games=100",
    "search": "study=search players=3 budget=300",
    "advise": "study=advise data=example outcome=age replicates=20",
    "rates": "study=advise data=example adjust=[age] replicates=20",
    "evaluate": "study=evaluate data=example splits=3",
}
# What makes each of these runs longer.
TOP_UPS = {
    "validate": "replicates=20000",
    "fedavg": "replicates=20000",
    "plugin": "replicates=20000",
    "plugin_task": "replicates=3000",
    "measured": "replicates=20000",
    "measured_strategy": "replicates=20000",
}
