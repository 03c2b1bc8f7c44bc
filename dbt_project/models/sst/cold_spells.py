from cove.warehouse import ocean


def model(dbt, session):
    return ocean.cold_spells(dbt.ref("daily"), dbt.source("cove", "settings"))
