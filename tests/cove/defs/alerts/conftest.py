from tests.platform_core.conftest import tally  # noqa: F401
from tests.support.alerts import instance, mail_server, source, webhook  # noqa: F401
