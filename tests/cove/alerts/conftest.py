from tests.support.alerts import instance, mail_server, source, webhook  # noqa: F401
