-- A counter by the second is a list of pairs, oldest first: a second, and its count.
local counters = {}

local function counter(name)
  counters[name] = counters[name] or cmsgpack.unpack(call('HGET', KEYS[COUNTS], name) or '\144')
  return counters[name]
end

-- Adds to the present second, or with `at`, takes back from that one.
local function tally(name, at)
  local kept, second, found = {}, floor((at or now) / SECOND), false
  local list, oldest = counter(name), floor(now / SECOND) - 65
  for i = 1, #list, 2 do
    local count = list[i + 1]
    if list[i] == second then count, found = count + (at and -1 or 1), true end
    if list[i] >= oldest and count > 0 then kept[#kept + 1], kept[#kept + 2] = list[i], count end
  end
  if not found then
    if at then return end
    kept[#kept + 1], kept[#kept + 2] = second, 1
  end
  counters[name] = kept
  setCount(name, cmsgpack.pack(kept))
end

-- Returns the count in every second that the window touches, and how long the oldest stays in it.
local function sum(name, window)
  local list, from, total, falls = counter(name), floor((now - window) / SECOND), 0, window
  for i = #list - 1, 1, -2 do
    if list[i] < from then break end
    total, falls = total + list[i + 1], (list[i] + 1) * SECOND - (now - window)
  end
  return total, falls
end

local function surgeLeft()
  local entries, falls = sum('entries', MINUTE)
  return max(0, surge - entries - size[CALLED]), falls
end

local function tokens()
  local full = max(1, admissionRate)
  local lack = max(0, min(tokensTaken, full) - admissionRate * ((now - tokensAsOf) / SECOND))
  return full - lack, lack
end

local function paceAllows() return (surge == 0 or surgeLeft() > 0) and (admissionRate == 0 or tokens() >= 1) end

local function giveTurn()
  if admissionRate > 0 then tokensTaken, tokensAsOf = select(2, tokens()) + 1, now end
end
