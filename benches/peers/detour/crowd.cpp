// Walks a crowd with DetourCrowd, for src/movement/detour.rs.
//
// It reads, as numbers:
//   ticks a second, radius, speed, the distance that counts as arriving, the distance to look for neighbours
//   the counts of corners and polygons; each corner's x and z; each polygon's count of corners, and their indices
//   the counts of agents and legs; for each agent, the x and z of its home and of the end of each leg
// Then, for each count of ticks that it reads, it writes three lines: the nanoseconds of each tick, the arrivals so
// far, and the x and z of every agent.

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <recastnavigation/DetourCommon.h>
#include <recastnavigation/DetourCrowd.h>
#include <recastnavigation/DetourNavMesh.h>
#include <recastnavigation/DetourNavMeshBuilder.h>
#include <recastnavigation/DetourNavMeshQuery.h>

namespace {

using Point = std::array<float, 3>;

// Every corner of the rooms lies on a grid of this size.
constexpr float CELL = 0.1F;
constexpr float HEIGHT = 1.75F;
constexpr unsigned short NONE = 0xffff;
constexpr std::size_t CORNERS = DT_VERTS_PER_POLYGON;
constexpr int LONGEST_PATH = 255;
constexpr int SEARCH_NODES = 2048;

void require(bool holds, const std::string &otherwise) {
    if (!holds) {
        throw std::runtime_error(otherwise);
    }
}

template <typename T> T read() {
    T value{};
    require(static_cast<bool>(std::cin >> value), "the input ends early, or is not a number");
    return value;
}

Point read_point() {
    const auto x = read<float>();
    return {x, 0, read<float>()};
}

// Each polygon is its corners, and then the polygon across each edge.
std::vector<unsigned short> read_polygons(std::size_t count, std::size_t corner_count) {
    std::vector<unsigned short> polygons(count * 2 * CORNERS, NONE);
    std::map<std::pair<unsigned short, unsigned short>, std::size_t> edges;
    for (std::size_t polygon = 0; polygon < count; ++polygon) {
        const std::size_t first = polygon * 2 * CORNERS;
        const auto sides = read<std::size_t>();
        require(sides >= 3 && sides <= CORNERS, "a polygon must have from 3 to 6 corners");
        for (std::size_t side = 0; side < sides; ++side) {
            polygons[first + side] = read<unsigned short>();
            require(polygons[first + side] < corner_count, "a polygon has a corner that the mesh lacks");
        }
        for (std::size_t side = 0; side < sides; ++side) {
            const unsigned short from = polygons[first + side];
            const unsigned short to = polygons[first + (side + 1) % sides];
            const std::size_t across = first + CORNERS + side;
            edges[{from, to}] = across;
            if (const auto other = edges.find({to, from}); other != edges.end()) {
                polygons[across] = static_cast<unsigned short>(other->second / (2 * CORNERS));
                polygons[other->second] = static_cast<unsigned short>(polygon);
            }
        }
    }
    return polygons;
}

void read_mesh(dtNavMesh &mesh, float radius) {
    dtNavMeshCreateParams params{};
    const auto corner_count = read<unsigned short>();
    const auto polygon_count = read<unsigned short>();
    std::vector<unsigned short> corners;
    for (int index = 0; index < corner_count; ++index) {
        const Point corner = read_point();
        dtVmax(params.bmax, corner.data());
        const auto in_cells = [](float along) { return static_cast<unsigned short>(std::lround(along / CELL)); };
        corners.insert(corners.end(), {in_cells(corner[0]), 0, in_cells(corner[2])});
    }
    const std::vector<unsigned short> polygons = read_polygons(polygon_count, corner_count);
    const std::vector<unsigned short> flags(polygon_count, 1);
    const std::vector<unsigned char> areas(polygon_count, 0);
    params.verts = corners.data();
    params.vertCount = corner_count;
    params.polys = polygons.data();
    params.polyFlags = flags.data();
    params.polyAreas = areas.data();
    params.polyCount = polygon_count;
    params.nvp = DT_VERTS_PER_POLYGON;
    params.bmax[1] = params.walkableHeight = HEIGHT;
    params.walkableRadius = radius;
    params.walkableClimb = params.cs = params.ch = CELL;
    params.buildBvTree = true;
    unsigned char *data = nullptr;
    int size = 0;
    require(dtCreateNavMeshData(&params, &data, &size), "Detour refused the mesh");
    require(dtStatusSucceed(mesh.init(data, size, DT_TILE_FREE_DATA)), "Detour could not load the mesh");
}

class Walkers {
  public:
    Walkers() : seconds(1 / read<float>()) {
        dtCrowdAgentParams body{};
        body.radius = read<float>();
        body.maxSpeed = read<float>();
        arrival = read<float>();
        body.collisionQueryRange = read<float>();
        body.height = HEIGHT;
        body.maxAcceleration = 8;
        body.pathOptimizationRange = 30 * body.radius;
        // Only avoidance is on. There is no separation, no smoothing of turns, and no shortening of paths.
        body.updateFlags = DT_CROWD_OBSTACLE_AVOIDANCE;
        read_mesh(mesh, body.radius);

        const auto agents = read<unsigned short>();
        legs = read<unsigned short>();
        require(legs > 0 && crowd.init(agents, body.radius, &mesh), "Detour could not make the crowd");
        require(dtStatusSucceed(query.init(&mesh, SEARCH_NODES)), "Detour could not make a query");
        use_cheapest_avoidance();
        for (int agent = 0; agent < agents; ++agent) {
            require(crowd.addAgent(read_point().data(), &body) == agent, "Detour refused an agent");
            std::generate_n(std::back_inserter(ends), legs, read_point);
            begun.push_back(0);
            begin_leg(agent);
        }
    }

    void tick() {
        crowd.update(seconds, nullptr);
        for (int index = 0; index < crowd.getAgentCount(); ++index) {
            const dtCrowdAgent *agent = crowd.getAgent(index);
            if (dtVdist2DSqr(agent->npos, agent->targetPos) < arrival * arrival) {
                ++arrivals;
                begin_leg(index);
            }
        }
    }

    void report() {
        std::cout << arrivals << '\n';
        for (int index = 0; index < crowd.getAgentCount(); ++index) {
            std::cout << crowd.getAgent(index)->npos[0] << ' ' << crowd.getAgent(index)->npos[2] << ' ';
        }
        std::cout << '\n' << std::flush;
    }

  private:
    // These settings are the lowest of the four qualities that Detour's demo offers.
    void use_cheapest_avoidance() {
        dtObstacleAvoidanceParams avoidance = *crowd.getObstacleAvoidanceParams(0);
        avoidance.velBias = 0.5F;
        avoidance.adaptiveDivs = 5;
        avoidance.adaptiveRings = 2;
        avoidance.adaptiveDepth = 1;
        crowd.setObstacleAvoidanceParams(0, &avoidance);
    }

    // The crowd's own queue searches 100 nodes in a tick, which would leave most of a large crowd with no path. So the
    // path is found here, and handed over.
    void begin_leg(int index) {
        dtCrowdAgent *agent = crowd.getEditableAgent(index);
        const dtQueryFilter *filter = crowd.getFilter(0);
        const auto place = static_cast<std::size_t>(index);
        const Point &end = ends[place * legs + begun[place]++ % legs];
        query.findNearestPoly(end.data(), crowd.getQueryHalfExtents(), filter, &agent->targetRef, agent->targetPos);
        std::array<dtPolyRef, LONGEST_PATH> path{};
        int length = 0;
        const dtStatus status = query.findPath(agent->corridor.getFirstPoly(), agent->targetRef, agent->npos,
                                               agent->targetPos, filter, path.data(), &length, LONGEST_PATH);
        require(status == DT_SUCCESS, "Detour found no whole path for a leg");
        agent->corridor.setCorridor(agent->targetPos, path.data(), length);
        agent->boundary.reset();
        agent->targetState = DT_CROWDAGENT_TARGET_VALID;
    }

    dtNavMesh mesh;
    dtNavMeshQuery query;
    dtCrowd crowd;
    float seconds;
    float arrival = 0;
    std::size_t legs = 0;
    std::vector<Point> ends;
    std::vector<std::size_t> begun;
    std::size_t arrivals = 0;
};

} // namespace

int main() {
    try {
        Walkers walkers;
        for (int ticks = 0; std::cin >> ticks;) {
            for (int tick = 0; tick < ticks; ++tick) {
                const auto start = std::chrono::steady_clock::now();
                walkers.tick();
                std::cout << std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count() << ' ';
            }
            std::cout << '\n';
            walkers.report();
        }
    } catch (const std::exception &error) {
        std::cerr << "detour-crowd: " << error.what() << '\n';
        return 1;
    }
    return 0;
}
