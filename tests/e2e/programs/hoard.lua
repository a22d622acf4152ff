local kept = {}

local function hoard()
  kept[#kept + 1] = string.rep("x", 16 << 20)
end

local function make_tables()
  for i = 1, 1000 do
    kept[#kept + 1] = false
    local doubled = i * 2
    kept[#kept] = {}
  end
end

-- Lua's stack is moved many times on the way down.
local function descend(depth)
  return depth > 0 and descend(depth - 1) + 1 or #{}
end

assert(coroutine.resume(coroutine.create(hoard)))
make_tables()
assert(coroutine.wrap(descend)(2000) == 2000)
os.exit(0)
