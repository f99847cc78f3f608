local COOKIE_SEEN, AWAITING_COOKIE, ON_PROBATION = 0, 1, 2
local BRIEF_SEAT, LEAVE_GRACE, MAX_WAITERS, MAX_VOIDS = 30 * SECOND, 10 * SECOND, 5e6, 1e5
local BROWSE, POLL, PREFETCH, LEAVE, EXTEND = 0, 1, 2, 3, 4

-- The request at hand. It is one table for all of a call's, since garbage is what Lua is slow at.
local req = {}

-- Returns where the next one begins.
local function readRequest(raw, from)
  local hasTicket, hadRow, crowded, extended, age, issued, seatUntil, placeUntil
  req.id, req.address, req.purpose, req.standing, hasTicket, hadRow, crowded, extended, age, req.epoch, issued, req.joined, req.entered,
    seatUntil, placeUntil, req.lot, req.keep, req.passExpires, req.pass, from = unpack('<c16c8BBBBBBddddddddddc16', raw, from)
  req.hasTicket, req.hadRow, req.crowded, req.foreign = hasTicket == 1, hadRow == 1, crowded == 1, req.epoch ~= epoch
  req.seen, req.issued, req.seatUntil, req.forSeat, req.forPlace = now - age, issued, seatUntil, seatUntil, placeUntil
  req.extended = extended * seatUntil
  if req.foreign and seatUntil > 0 and extended == 0 then req.forSeat = seatUntil + floor((seatUntil - issued) / 2) end
  if req.foreign and placeUntil > 0 then req.forPlace = placeUntil + floor((placeUntil - issued) / 2) end
  return from
end

local function stayEnds(entered, extended) return maxSession == 0 and NEVER or max(entered + maxSession, extended) end

local function firstExpiry(entered) return min(entered + idleTimeout, stayEnds(entered, 0)) end

local function newSeat(id, joined)
  giveTurn()
  return {id = id, state = CALLED, since = now, at = 0, joined = joined, entered = 0, lastSeen = 0, stood = 0, extended = 0,
    ticketsLapse = 0, cookie = COOKIE_SEEN, address = NO_ADDRESS, source = source}
end

local function enter(row)
  row.state, row.at, row.entered, row.lastSeen = INSIDE, firstExpiry(now), now, now
  tally('entries')
end

local function restoredSeat(staleRow)
  if staleRow then
    delete(staleRow)
    call('HDEL', KEYS[COUNTS], 'p' .. req.id)
  end
  if req.foreign then tally('restored') end
  if not req.hadRow then return newSeat(req.id, req.joined) end
  return {id = req.id, state = INSIDE, since = now,
    at = max(req.seatUntil, min(req.forSeat, now + idleTimeout, stayEnds(req.entered, req.extended))),
    joined = req.joined, entered = req.entered, lastSeen = req.seen, stood = 0, extended = 0, ticketsLapse = now + abandonAfter * 1.5,
    cookie = COOKIE_SEEN, address = NO_ADDRESS}
end

local function stopAwaitingCookie(row)
  if row.cookie == AWAITING_COOKIE and call('HINCRBY', KEYS[COUNTS], 'a' .. row.address, '-1') <= 0 then
    call('HDEL', KEYS[COUNTS], 'a' .. row.address)
  end
  row.cookie, row.address = COOKIE_SEEN, NO_ADDRESS
end

local function prolong(row, seen)
  if not row.leaving and not early then
    row.at = max(row.at, min(seen + (row.cookie == ON_PROBATION and BRIEF_SEAT or idleTimeout), stayEnds(row.entered, row.extended)))
  end
  row.lastSeen = max(row.lastSeen, seen)
end

local function extend(row, to)
  if not row.leaving and row.cookie ~= ON_PROBATION then row.extended, row.at = max(row.extended, to), max(row.at, to) end
end

-- It also logs the stay for voids.go, under a time that no other entry has.
local function cutShort(row, at)
  if not row.leaving then
    row.leaving, row.ticketsLapse = true, max(row.ticketsLapse, row.at + idleTimeout / 2, now + abandonAfter * 1.5)
  elseif at >= row.at then
    return
  end
  row.at = min(row.at, at)
  row.extended, lastVoid = row.at, max(lastVoid + 1, now)
  call('ZADD', KEYS[VOIDS], lastVoid, pack('<dc16ddd', lastVoid, row.id, row.joined, row.at, row.ticketsLapse))
  call('ZREMRANGEBYRANK', KEYS[VOIDS], 0, -MAX_VOIDS - 1)
  keyMade = keyMade or call('TTL', KEYS[VOIDS]) < 0
end

-- Stores the row, and reports whether this request took the seat.
local function occupy(row)
  local entering = row.state == CALLED
  if entering then
    enter(row)
    row.ticketsLapse = now + abandonAfter * 1.5
    call('HDEL', KEYS[COUNTS], 'p' .. row.id)
  end
  if req.hasTicket then
    if row.cookie == ON_PROBATION and not row.leaving then row.at = max(row.at, firstExpiry(row.entered)) end
    stopAwaitingCookie(row)
  end
  if req.joined == row.joined then extend(row, req.extended) end
  if req.purpose == BROWSE then
    prolong(row, req.seen)
  elseif req.purpose == LEAVE then
    cutShort(row, now + LEAVE_GRACE)
  elseif req.purpose == EXTEND and not early then
    extend(row, now + req.keep)
  end
  row.ticketsLapse = max(row.ticketsLapse, req.forSeat, req.forPlace)
  if row.lastSeen <= req.seen or not row.source then row.source = source end
  if gate ~= RELEASED or size[INSIDE] + size[CALLED] < MAX_WAITERS or row.filed then put(row) end
  return entering
end

local function void(id, joined, lapses)
  size[SPENT] = size[SPENT] + call('ZADD', KEYS[SPENT], 'GT', lapses, id)
  earliest[SPENT], keyMade = min(earliest[SPENT], lapses), keyMade or size[SPENT] == 1
  call('HSET', KEYS[ROWS], 's' .. id, pack('<d', joined))
end

local function endStay(row)
  delete(row)
  if row.cookie ~= ON_PROBATION then
    local keep = 1 - 1 / staysRemembered
    seatSeconds, stays = seatSeconds * keep + min(row.at - row.since, idleTimeout) / SECOND, stays * keep + 1
  end
  stopAwaitingCookie(row)
  if row.ticketsLapse > now then void(row.id, row.joined, row.ticketsLapse) end
end
