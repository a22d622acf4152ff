local sonde = require "sonde"

assert(select("#", sonde.zone("call", function(...) return ... end, 1, nil, nil)) == 3)
local thrown = {}
assert(select(2, pcall(sonde.zone, "error", error, thrown)) == thrown)

local step = coroutine.wrap(function()
  sonde.zone("suspended", function()
    local _ <close> = sonde.zone "inner"
    coroutine.yield(1)
  end)
  return 2
end)
assert(sonde.zone("first", step) == 1)
local second = sonde.zone_begin "second"
assert(step() == 2)
sonde.zone_end(second)
sonde.zone_end(second)

assert(not coroutine.resume(coroutine.create(function() sonde.zone("fails", error) end)))
sonde.message("all done", "warning")
sonde.plot("level", 1.5)
sonde.frame_mark()
print("active", sonde.active and 1 or 0)
