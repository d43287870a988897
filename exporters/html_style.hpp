#pragma once

#include <string_view>

namespace accelvitals {

inline constexpr std::string_view html_style = R"css(
:root{color-scheme:light dark;--page:#f5f6f8;--card:#fff;--ink:#1b1f24;--dim:#59636e;--line:#d8dde3;
--pass:#1a7f37;--warn:#946200;--fail:#c9252d;--unknown:#7a45c9;--skip:#656d76}
@media(prefers-color-scheme:dark){:root{--page:#0f1318;--card:#191f27;--ink:#e6edf3;--dim:#9aa5b1;--line:#313a45;
--pass:#4ac26b;--warn:#e0ac33;--fail:#ff7b72;--unknown:#bc8cff;--skip:#9aa5b1}}
.pass{--tone:var(--pass)}.warn{--tone:var(--warn)}.fail{--tone:var(--fail)}
.unknown{--tone:var(--unknown)}.skip{--tone:var(--skip)}
*{box-sizing:border-box}
body{margin:0 auto;padding:1rem;max-width:66rem;background:var(--page);color:var(--ink);
font:15px/1.45 system-ui,sans-serif;overflow-wrap:anywhere}
nav{display:flex;flex-wrap:wrap;gap:.2rem 1rem;margin-bottom:.7rem;color:var(--dim);font-size:.85rem}
nav span{margin-right:auto}a{color:inherit}
h1{margin:0;font-size:1.45rem}h1 b{color:var(--tone)}
h2{margin:1.3rem 0 .5rem;font-size:1rem}
p{margin:.4rem 0}small,dt,time{color:var(--dim)}
code,dd{font:.87em ui-monospace,monospace}code{background:var(--page);padding:.1em .3em;border-radius:4px}
header,.card{background:var(--card);border:1px solid var(--line);border-left:5px solid var(--tone);border-radius:6px}
header{padding:1rem}header>p:first-of-type{font-size:1.1rem}
.status{color:var(--tone);font-size:.75rem;font-weight:700;text-transform:uppercase;white-space:nowrap}
summary{cursor:pointer}
.card{padding:.5rem .7rem}.list>*+*{margin-top:.4rem}
.grid{display:grid;gap:.5rem;grid-template-columns:repeat(4,minmax(0,1fr))}
@media(max-width:44rem){.grid{grid-template-columns:repeat(2,minmax(0,1fr))}}
.grid>[open]{grid-column:1/-1}.grid summary small{display:block}
.finding{border-top:1px solid var(--line);margin-top:.5rem;padding-top:.4rem}
dl{display:grid;grid-template-columns:fit-content(35%) 1fr;gap:.1rem .8rem;align-items:baseline;margin:.3rem 0;
font-size:.9rem}dd{margin:0}
ol{list-style:none;margin:0;padding:0}li{padding:.3rem 0;border-top:1px solid var(--line)}
)css";

}  // namespace accelvitals
