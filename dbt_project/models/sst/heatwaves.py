from cove.warehouse import heatwave_models


def model(dbt, session):
    return heatwave_models.detect_heatwaves(dbt.ref("daily"), dbt.source("cove", "settings"))
