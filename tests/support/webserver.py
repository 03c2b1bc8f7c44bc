"""A client for the GraphQL API of Dagster's webserver, which makes the same requests as the UI."""

import urllib3

from tests.support.programs import LOOPBACK, wait_until

_ERROR_FRAGMENT = "... on PythonError { message errorChain { error { message } } }"
_LOCATION_FIELDS = f"name versionKey locationOrLoadError {{ __typename {_ERROR_FRAGMENT} }}"


class WebserverClient:
    def __init__(self, port):
        self.url = f"http://{LOOPBACK}:{port}"

    def execute_query(self, query, **variables):
        body = {"query": query, "variables": variables}
        response = urllib3.request("POST", f"{self.url}/graphql", json=body, timeout=300).json()
        assert "errors" not in response, response
        [result] = response["data"].values()
        return result

    def get_locations(self):
        workspace = self.execute_query(
            f"{{ workspaceOrError {{ ... on Workspace {{ locationEntries {{ {_LOCATION_FIELDS} }} }} }} }}"
        )
        return {entry["name"]: entry for entry in workspace["locationEntries"]}

    def get_loaded_locations(self):
        load_results = {
            name: entry["locationOrLoadError"] or {} for name, entry in self.get_locations().items()
        }
        return {
            name for name, result in load_results.items() if result.get("__typename") == "RepositoryLocation"
        }

    def reload_location(self, location):
        query = """mutation ($name: String!) {
            reloadRepositoryLocation(repositoryLocationName: $name) { __typename }
        }"""
        self.execute_query(query, name=location)

    def launch_backfill(self, source, days):
        """Launch a backfill of all of a source's daily assets, and return its id."""
        nodes = self.execute_query("{ assetNodes { assetKey { path } isPartitioned } }")
        keys = [node["assetKey"] for node in nodes if node["isPartitioned"]]
        launched = self.execute_query(
            f"""mutation ($backfill: LaunchBackfillParams!) {{
                launchPartitionBackfill(backfillParams: $backfill) {{
                    __typename ... on LaunchBackfillSuccess {{ backfillId }} {_ERROR_FRAGMENT}
                }}
            }}""",
            backfill={
                "assetSelection": [key for key in keys if key["path"][0] == source],
                "partitionNames": [str(day) for day in days],
            },
        )
        assert "backfillId" in launched, launched
        return launched["backfillId"]

    def wait_for_backfill(self, backfill_id):
        query = """query ($id: String!) {
            partitionBackfillOrError(backfillId: $id) { ... on PartitionBackfill { status } }
        }"""

        def get_final_status():
            status = self.execute_query(query, id=backfill_id)["status"]
            return status != "REQUESTED" and status

        assert wait_until(get_final_status, "the backfill to end") == "COMPLETED_SUCCESS", self.list_runs()

    def list_runs(self):
        """Return all runs, newest first."""
        runs = self.execute_query(
            "{ runsOrError { ... on Runs { results { id jobName status tags { key value } } } } }"
        )
        return [run | {"tags": {tag["key"]: tag["value"] for tag in run["tags"]}} for run in runs["results"]]

    def read_stderr(self, run):
        """Return the captured stderr of `run`, as its page in the UI displays it."""
        events = self.execute_query(
            """query ($id: ID!) { logsForRun(runId: $id, limit: 1000) {
                ... on EventConnection { events { ... on LogsCapturedEvent { fileKey } } }
            } }""",
            id=run["id"],
        )
        [file_key] = [event["fileKey"] for event in events["events"] if event]
        query = "query ($key: [String!]!) { capturedLogs(logKey: $key) { stderr } }"
        return self.execute_query(query, key=[run["id"], "compute_logs", file_key])["stderr"] or ""
