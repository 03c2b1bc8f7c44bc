from cove.warehouse import heatwave_models


def model(dbt, session):
    return heatwave_models.compute_baselines(dbt.ref("daily"), dbt.source("cove", "settings"))
