-- Prints the CPU time of each of its parts, in nanoseconds.
local function spin(rounds)
  local x = 0
  for i = 1, rounds do
    x = (x * 3 + i) % 1000003
  end
  return x
end

local function fib(n)
  if n < 2 then return n end
  return fib(n - 1) + fib(n - 2)
end

local Account = {}
function Account:deposit() spin(20000) end

local function worker()
  while true do
    pcall(function() coroutine.yield() spin(20000) end)
  end
end

local function repeater() string.rep("ab", 20000) end

local function sorter()
  local list = {}
  for i = 1, 500 do list[i] = i * 7919 % 503 end
  table.sort(list, function(a, b) return a < b end)
end

local function litter()
  for _ = 1, 2000 do local _ = {} end
end

local function measure(name, f)
  local start = os.clock()
  repeat
    for _ = 1, 100 do f() end -- see has_budget() in common.h
  until os.clock() - start > tonumber(arg[1])
  print(name, math.floor((os.clock() - start) * 1e9))
end

measure("fib", function() fib(18) end)
measure("worker", coroutine.wrap(worker))
if arg[2] then
  measure("deposit", function() return Account:deposit() end)
  measure("repeater", repeater)
  measure("sorter", sorter)
  measure("litter", litter)
end
