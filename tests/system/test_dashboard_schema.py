"""The dashboard against the types that Grafana publishes, by way of the TypeScript compiler."""
import json
import subprocess

from harness.dashboard import DASHBOARD, PANELS
from harness.parts import part

# In JSON an enumeration is its value, and Grafana fills in the options that a panel leaves out.
PRELUDE = """
import type {Dashboard} from "TYPES/raw/dashboard/x/types.gen";
import type * as stat from "TYPES/raw/composable/stat/panelcfg/x/types.gen";
import type * as statetimeline from "TYPES/raw/composable/statetimeline/panelcfg/x/types.gen";
import type * as table from "TYPES/raw/composable/table/panelcfg/x/types.gen";
import type * as timeseries from "TYPES/raw/composable/timeseries/panelcfg/x/types.gen";
type Json<T> = T extends string ? `${T}` : T extends object ? {[K in keyof T]: Json<T[K]>} : T;
type Some<T> = T extends object ? {[K in keyof T]?: Some<T[K]>} : T;
"""


def complaints_about(dashboard, folder):
    modules = part("grafana") / "node_modules"
    lines = [PRELUDE.replace("TYPES", f"{modules}/@grafana/schema/dist/types"),
             f"const dashboard: Json<Dashboard> = {json.dumps(dashboard, indent=1)};"]
    for panel in dashboard["panels"]:
        kind = panel["type"].replace("-", "")
        if kind != "row":
            lines.append(f"({json.dumps(panel['options'])}) satisfies Some<Json<{kind}.Options>>;")
        if custom := panel.get("fieldConfig", {}).get("defaults", {}).get("custom"):
            lines.append(f"({json.dumps(custom)}) satisfies Some<Json<{kind}.FieldConfig>>;")
    (folder / "dashboard.ts").write_text("\n".join(lines))
    done = subprocess.run(["node", modules / "typescript/lib/tsc.js", "--noEmit", "--strict", "--skipLibCheck",
                           "--lib", "es5", "dashboard.ts"], cwd=folder, capture_output=True, text=True)
    return done.stdout + done.stderr


def test_it_fits_the_schema(tmp_path):
    assert complaints_about(DASHBOARD, tmp_path) == ""


def test_the_schema_check_sees_mistakes(tmp_path):
    spoilt = json.dumps(DASHBOARD).replace("stepAfter", "stepLater").replace("mergeValues", "mergeAll")
    complaints = complaints_about(json.loads(spoilt.replace("noValue", "noValues")), tmp_path)
    assert "stepLater" in complaints and "mergeAll" in complaints and "noValues" in complaints


def test_panels_have_ids_and_places_of_their_own():
    assert len({panel["id"] for panel in DASHBOARD["panels"]}) == len(DASHBOARD["panels"])
    cells = [(box["x"] + x, box["y"] + y) for box in (panel["gridPos"] for panel in PANELS)
             for x in range(box["w"]) for y in range(box["h"])]
    assert len(cells) == len(set(cells)) and max(cells)[0] < 24


def test_rates_are_not_blank_when_scrapes_are_a_minute_apart():
    """Grafana takes a query's minimum step for the scrape interval, and makes $__rate_interval four times that."""
    assert {target.get("interval") for panel in PANELS for target in panel["targets"]
            if "$__rate_interval" in target["expr"]} == {"1m"}
