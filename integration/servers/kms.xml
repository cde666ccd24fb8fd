<project xmlns="http://maven.apache.org/POM/4.0.0">
  <!-- The jars of Hadoop's key server, which cannot share a class path with the minicluster's shaded ones. -->
  <modelVersion>4.0.0</modelVersion>
  <groupId>hcfs</groupId>
  <artifactId>test-kms</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-kms</artifactId>
      <version>3.4.2</version>
    </dependency>
  </dependencies>
</project>
