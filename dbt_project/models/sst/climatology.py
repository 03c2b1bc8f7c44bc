from cove.warehouse import heatwave_models


def model(dbt, session):
    return heatwave_models.compute_climatology(dbt.ref("daily"), dbt.source("cove", "settings"))
